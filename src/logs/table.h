/* Every log format, and the engine's question to them all: does an incident open here? */
#pragma once

#include "logs/format.h"

/* A set of formats, one bit for each by its place in the table. */
typedef uint64_t format_set;

struct opening {
    const struct log_format *format; /* NULL if there is none */
    format_set bit;
    size_t offset; /* at which the format's own text begins */
};

/* The offset of the first marker of any format in raw text, or SLICE_NOT_FOUND. */
size_t table_find_marker(struct slice text);

/* The incident that opens furthest to the left in a clean line, in a format not `excluded`. */
struct opening table_find_opening(struct slice line, format_set excluded);
