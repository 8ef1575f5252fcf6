/*
 * A search for a few hundred literal strings at once, at about a cycle a byte however many they
 * are.
 *
 * Only every second position of the text is looked at. Each marker puts two neighbouring groups of
 * four bytes, its rarest, into a filter, so wherever it stands one of them is met. Where the filter
 * has a group of the text, the few markers that share the group are compared.
 */
#pragma once

#include "base/vector.h"

enum { MARKER_FILTER_BITS = 18, MARKER_BUCKET_BITS = 12 };

struct marker_group {
    uint32_t bytes;
    int offset; /* in the marker; -1 where a short one had to be padded in front */
    struct slice marker;
    uint64_t tags;
    size_t next; /* in its bucket, from 1 */
};

/* A zeroed struct has no markers. */
struct markers {
    bool filter[1 << MARKER_FILTER_BITS]; /* bits would take twice the instructions to test */
    uint32_t buckets[1 << MARKER_BUCKET_BITS];
    VECTOR(struct marker_group) groups;
};

/* The marker has three bytes or more, and must outlive the set. */
void markers_add(struct markers *markers, const char *marker, uint64_t tags);

/* An offset within the first marker in the text, or SLICE_NOT_FOUND. */
size_t markers_find(const struct markers *markers, struct slice text);

/* The tags of all the markers in the text, or'ed together. */
uint64_t markers_collect(const struct markers *markers, struct slice text);
