/*
 * A regular file that reports are added to, by forked workers and by other runs of inquest, at once
 * or one after another. What the file needs next is read from the file itself, under a lock.
 */
#pragma once

#include "base/slice.h"

struct output_file {
    int writer, reader;       /* the writer appends */
    uint64_t limit;           /* on the file's size; 0 for none */
    struct slice opening;     /* goes before all else */
    struct slice placeholder; /* ends the file until something is added */
};

/* Gives an empty file its opening and its placeholder. */
void output_file_begin(const struct output_file *file);

/* Leaves the cause of a failure in errno: EFBIG, with nothing written, if the limit is too near. */
bool output_file_add(const struct output_file *file, struct slice bytes);
