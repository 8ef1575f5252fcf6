/*
 * Records that are one line each, and can be read without the rest of their file: JSON, the lines
 * of containerd, CRI-O, GitLab and TeamCity, logfmt, and CSV without its header.
 */
#pragma once

#include "base/buffer.h"
#include "logs/records/entry.h"

/* A quick test, which most plain lines fail. */
static inline bool record_line_is_possible(struct slice line)
{
    return slice_at(line, strlen("2024-05-01")) == 'T' ||
           slice_at(line, strlen("[12:00:00]W")) == ':' || memchr(line.data, '"', line.size);
}

/* If the line is such a record, adds its message and sets the envelope. */
bool record_line_unpack(struct slice line, struct buffer *message, struct envelope *envelope);
