/* Shortens a deep stack: recursion is shown once, and the middle goes if that is not enough. */
#pragma once

#include "base/vector.h"

/* `length` frames from `first` on, which stand `times` times in a row. */
struct fold {
    size_t first, length, times;
    size_t omitted_after;
};
typedef VECTOR(struct fold) fold_list;

/* Equal keys stand for equal frames. The result is on the heap. */
fold_list fold_frames(const uint64_t *keys, size_t count);
