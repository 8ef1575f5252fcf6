/*
 * Threads that share frames are shown as one, but each has its own arguments. The frames keep
 * those on which all agree, and the rest are listed by thread.
 */
#pragma once

#include "output/view/thread_sets.h"

/*
 * Copies of the frames from `start` to `end`, counted from the outermost, which all threads of the
 * sets must share. They are innermost first, as any stack is.
 */
frame_list merge_frames(struct arena *arena, const struct thread_set *sets, size_t set_count,
                        size_t start, size_t end);

/*
 * The arguments of the user's frames that `merged`, the stack shown for the thread, lacks:
 * "handle(path='orders/7.csv')". NULL if there are none.
 */
const char *describe_own_arguments(struct arena *arena, const struct thread *thread,
                                   const frame_list *merged, bool full);
