/*
 * Lines that a logging system has put into records: JSON as Docker and journald write it, logfmt,
 * or CSV.
 */
#pragma once

#include "base/buffer.h"

struct envelope {
    uint64_t writer; /* a hash of the stream, process and container; 0 if the record names none */
    int64_t time_ms; /* since 1970; 0 if unknown */
};

/* Adds the message if the line is such a record. */
bool envelope_unpack(struct slice line, struct buffer *message, struct envelope *envelope);
