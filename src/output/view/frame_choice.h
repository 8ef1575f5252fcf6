/* Which frames of a stack are worth a row of their own. The others are folded. */
#pragma once

#include "output/view/stack_rows.h"

/*
 * Sets `shown`, which has an entry for each frame: all of the user's frames, where the thread is,
 * and what the user's code called to get there. Returns how many frames of a crash handler come
 * before those.
 */
size_t choose_frames(const frame_list *list, const struct folding *folding, bool *shown);
