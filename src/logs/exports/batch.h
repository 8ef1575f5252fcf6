/*
 * Entries on their way from an export to the scan, while they can still be put in order. They are
 * kept as the text that the scan will read: each line of a message behind a tag with its envelope
 * and its place in the file.
 */
#pragma once

#include "base/buffer.h"
#include "base/vector.h"
#include "logs/exports/export.h"

/* An entry with a time, and those without one that follow it. */
struct batch_item {
    size_t offset, size;
    int64_t time_ns;
    size_t place; /* among those of equal time */
};

/* A zeroed struct is empty. */
struct batch {
    struct buffer text;
    VECTOR(struct batch_item) items;
    uint64_t line; /* in the file, of what is being read */
    /* How often an entry's time was later than that of the one before, earlier, or the same. */
    size_t rises, drops, ties;
    size_t timed;
};

void batch_add(struct batch *batch, const struct log_entry *entry);

/* A line that is in no record. */
void batch_add_line(struct batch *batch, struct slice line);

/* Moves the text to `out`, from the last item to the first if `reverse`, and then by time if
 * `sort`. */
void batch_drain(struct batch *batch, bool reverse, bool sort, struct buffer *out);

void batch_free(struct batch *batch);
