#include "runtimes/glibc/arenas.h"

enum { BIN_SIZE = 16, ARENA_LIMIT = 4096, DATA_SCAN_LIMIT = 4 * MIB };

static const struct arena_layout layouts[] = {
    {.fastbins = 16, .top = 96, .bins = 112, .next = 2160, .system_mem = 2184, .size = 2200},
    {.top = 8, .bins = 24, .next = 2072, .system_mem = 2096, .size = 2112}, /* from 2.43 */
};

static bool is_on_ring(struct target *target, uint64_t arena, const struct arena_layout *layout)
{
    uint64_t next = arena;
    for (int i = 0; i < ARENA_LIMIT && next; i++)
        if ((next = target_u64(target, next + layout->next)) == arena)
            return true;
    return false;
}

/* The last bin is never used, and an empty bin's two links point at the chunk that it feigns. */
const struct arena_layout *glibc_arena_at(struct target *target, uint64_t address)
{
    array_for_each (layout, layouts) {
        uint64_t links = address + layout->bins + (uint64_t)(ARENA_BIN_COUNT - 1) * BIN_SIZE;
        uint64_t bin = links - BIN_SIZE;
        if (target_u64(target, links) == bin && target_u64(target, links + sizeof bin) == bin &&
            is_on_ring(target, address, layout))
            return layout;
    }
    return NULL;
}

static uint64_t find_main_arena(struct target *target)
{
    const struct target_module *libc = target_libc_module(target);
    vector_for_each (mapping, &target->mappings) {
        if (!libc || mapping->module != libc || !mapping->writable)
            continue;
        uint64_t end = MIN(mapping->end, mapping->start + DATA_SCAN_LIMIT);
        for (uint64_t address = mapping->start; address < end; address += sizeof address)
            if (glibc_arena_at(target, address))
                return address;
    }
    return 0;
}

address_list glibc_find_arenas(struct target *target, struct arena *memory)
{
    address_list arenas = {0};
    uint64_t main_arena = find_main_arena(target), next = main_arena;
    do {
        const struct arena_layout *layout = glibc_arena_at(target, next);
        if (!layout)
            break;
        vector_append(memory, &arenas, next);
        next = target_u64(target, next + layout->next);
    } while (next != main_arena && arenas.count < ARENA_LIMIT);
    return arenas;
}
