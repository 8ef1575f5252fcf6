/*
 * Tasks come in thousands with one stack. The capture gives such twins one array of frames, so a
 * change to a frame of one is a change to all. A pass over every frame can therefore leave out
 * the twins of a thread that it has seen.
 *
 * Their vectors have no capacity, since the array is not their own: one that grows gets a copy.
 */
#pragma once

#include "base/map.h"
#include "base/vector.h"

/* The entry in which a pass keeps what it knows of a shared vector; NULL if it is not shared. */
static inline struct map_entry *twins_entry(struct map *seen, const void *vector)
{
    const any_vector *any = vector;
    bool shared = any->count > 0 && any->capacity == 0;
    return shared ? map_insert(seen, (uintptr_t)any->items, NULL) : NULL;
}

/* Whether this was asked before, of a vector with the same array. */
static inline bool twin_was_seen(struct map *seen, const void *vector)
{
    struct map_entry *entry = twins_entry(seen, vector);
    return entry && entry->index++ > 0;
}
