/* Open addressing with linear probing. A slot is in use when its text is not NULL. */
#include "base/map.h"

#include "base/hash.h"
#include "base/memory.h"

static size_t home_slot(const struct map *map, uint64_t number)
{
    /* Fibonacci hashing spreads keys, such as addresses, whose low bits are alike. */
    return (size_t)((number * UINT64_C(0x9e3779b97f4a7c15)) >> 32) & (map->capacity - 1);
}

/* The slot that holds the key, or the free one where it belongs. */
static struct map_entry *map_probe(const struct map *map, uint64_t number, struct slice text)
{
    for (size_t slot = home_slot(map, number);; slot = (slot + 1) & (map->capacity - 1)) {
        struct map_entry *entry = &map->entries[slot];
        if (!entry->text.data || (entry->number == number && slice_equals(entry->text, text)))
            return entry;
    }
}

static struct map_entry *map_look_up(const struct map *map, uint64_t number, struct slice text)
{
    struct map_entry *entry = map->count ? map_probe(map, number, text) : NULL;
    return entry && entry->text.data ? entry : NULL;
}

static void map_grow(struct map *map)
{
    struct map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : 16;
    map->entries = xcalloc(map->capacity, sizeof *map->entries);
    map_for_each (entry, &old)
        *map_probe(map, entry->number, entry->text) = *entry;
    free(old.entries);
}

static struct map_entry *map_add(struct map *map, uint64_t number, struct slice text, bool *added)
{
    if (4 * map->count >= 3 * map->capacity)
        map_grow(map);
    struct map_entry *entry = map_probe(map, number, text);
    if (added)
        *added = !entry->text.data;
    if (!entry->text.data) {
        text.data = text.size ? arena_slice(&map->keys, text) : "";
        *entry = (struct map_entry){.number = number, .text = text};
        map->count++;
    }
    return entry;
}

struct map_entry *map_find(const struct map *map, uint64_t key)
{
    return map_look_up(map, key, SLICE(""));
}

struct map_entry *map_find_text(const struct map *map, struct slice key)
{
    return map_look_up(map, hash_slice(HASH_START, key), key);
}

struct map_entry *map_insert(struct map *map, uint64_t key, bool *added)
{
    return map_add(map, key, SLICE(""), added);
}

struct map_entry *map_insert_text(struct map *map, struct slice key, bool *added)
{
    return map_add(map, hash_slice(HASH_START, key), key, added);
}

void map_remove(struct map *map, uint64_t key)
{
    struct map_entry *entry = map_find(map, key);
    if (!entry)
        return;
    *entry = (struct map_entry){0};
    map->count--;

    /* The entries that follow may have been pushed past the hole: place them again. */
    for (size_t slot = (size_t)(entry - map->entries);;) {
        slot = (slot + 1) & (map->capacity - 1);
        struct map_entry moved = EXCHANGE(map->entries[slot], (struct map_entry){0});
        if (!moved.text.data)
            return;
        *map_probe(map, moved.number, moved.text) = moved;
    }
}

struct map_entry *map_next(const struct map *map, struct map_entry *previous)
{
    size_t first = previous ? (size_t)(previous - map->entries) + 1 : 0;
    for (size_t slot = first; slot < map->capacity; slot++)
        if (map->entries[slot].text.data)
            return &map->entries[slot];
    return NULL;
}

void map_free(struct map *map)
{
    free(map->entries);
    arena_free(&map->keys);
    *map = (struct map){0};
}
