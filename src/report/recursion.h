/* Frames that repeat, whether a collector folded them or a log spells every one out. */
#pragma once

#include "report/thread.h"

struct repetition {
    size_t period; /* frames in one round; 0 where nothing repeats */
    size_t span;   /* how many of the list's frames belong to it */
    int64_t times; /* rounds in the real stack */
};

/* The repetition that begins at this index, with at least three rounds. */
struct repetition frames_repetition_at(const frame_list *frames, size_t index);

/* The repetition with the most rounds, and the index at which it begins. */
struct repetition frames_deepest_repetition(const frame_list *frames, size_t *index);

/* Whether two frames are the same place in the same function. */
bool frames_are_alike(const struct frame *a, const struct frame *b);
