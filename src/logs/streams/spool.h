/* A stream as a file, for a reader that must seek in it. */
#pragma once

#include "logs/streams/stream.h"

/* A nameless temporary file that only its owner can read, or -1. */
int spool_open(void);

/*
 * Copies as much as the stream gives into a nameless temporary file, in which blocks of zeroes take
 * no room. Returns its descriptor, or -1.
 */
int spool_stream(struct stream *stream, struct error *error);
