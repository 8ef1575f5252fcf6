/*
 * A hash table on the heap, from keys to pointers or indexes. One map has one kind of key: numbers,
 * or text, of which it keeps its own copy. A zeroed struct is an empty map.
 */
#pragma once

#include "base/arena.h"

struct map_entry {
    uint64_t number;   /* the key, or the hash of `text` */
    struct slice text; /* followed by a NUL */
    union {
        void *pointer;
        size_t index;
    }; /* zero in a new entry */
};

struct map {
    struct map_entry *entries;
    size_t count, capacity;
    struct arena keys;
};

#define AUTO_MAP AUTO(map_free)

/* The entry for a key, or NULL. An entry stays where it is until the next insertion. */
struct map_entry *map_find(const struct map *map, uint64_t key);
struct map_entry *map_find_text(const struct map *map, struct slice key);

/* The entry for a key, added if need be. `added`, which may be NULL, says whether it was. */
struct map_entry *map_insert(struct map *map, uint64_t key, bool *added);
struct map_entry *map_insert_text(struct map *map, struct slice key, bool *added);

void map_remove(struct map *map, uint64_t key);

/* The entry after `previous`, or the first after NULL, in no particular order. */
struct map_entry *map_next(const struct map *map, struct map_entry *previous);
#define map_for_each(entry, map)                                                                   \
    for (struct map_entry *entry = map_next(map, NULL); entry; entry = map_next(map, entry))

void map_free(struct map *map);
