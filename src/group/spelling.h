/* How a signature spells a frame: without what changes from one run or build to the next. */
#pragma once

#include "base/buffer.h"
#include "report/frame.h"

/*
 * Its name without template arguments and generated numbers. A frame that has none stands as its
 * module and offset.
 */
const char *spell_frame(struct arena *arena, const struct frame *frame);

/* The same, with its file or program if the name alone could be anybody's: "main (etl.py)". */
const char *spell_frame_in_full(struct arena *arena, const struct frame *frame);

/* Adds text with each number in it, decimal or hex, replaced by "N". */
void spell_without_numbers(struct buffer *out, struct slice text);
