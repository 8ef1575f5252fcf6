/*
 * Watches one file being read, through all the layers that it is packed in. It shows progress, and
 * stops a layer that expands as only a decompression bomb does.
 */
#pragma once

#include "logs/streams/stream.h"

struct meter {
    const struct stream *origin; /* the file itself */
    const char *label;           /* NULL for no progress */
    uint64_t size;               /* of the file; 0 if unknown */
    uint64_t unpacked;
    bool unlimited; /* for now, nothing is counted or stopped */
};

/* The same bytes as the source's, counted. */
struct stream *meter_open(struct meter *meter, struct stream *source);
