#include "runtimes/glibc/arenas.h"

enum { BIN_SIZE = 16, ARENA_LIMIT = 4096, DATA_SCAN_LIMIT = 4 * MIB };

static bool is_on_ring(struct target *target, uint64_t arena)
{
    uint64_t next = arena;
    for (int i = 0; i < ARENA_LIMIT && next; i++)
        if ((next = target_u64(target, next + ARENA_NEXT)) == arena)
            return true;
    return false;
}

/* The last bin is never used, and an empty bin's two links point at the chunk that it feigns. */
bool glibc_is_arena(struct target *target, uint64_t address)
{
    uint64_t links = address + ARENA_BINS + (uint64_t)(ARENA_BIN_COUNT - 1) * BIN_SIZE;
    uint64_t bin = links - BIN_SIZE;
    return target_u64(target, links) == bin && target_u64(target, links + sizeof bin) == bin &&
           is_on_ring(target, address);
}

static uint64_t find_main_arena(struct target *target)
{
    const struct target_module *libc = target_libc_module(target);
    vector_for_each (mapping, &target->mappings) {
        if (!libc || mapping->module != libc || !mapping->writable)
            continue;
        uint64_t end = MIN(mapping->end, mapping->start + DATA_SCAN_LIMIT);
        for (uint64_t address = mapping->start; address < end; address += sizeof address)
            if (glibc_is_arena(target, address))
                return address;
    }
    return 0;
}

address_list glibc_find_arenas(struct target *target, struct arena *memory)
{
    address_list arenas = {0};
    uint64_t main_arena = find_main_arena(target), next = main_arena;
    do {
        if (!glibc_is_arena(target, next))
            break;
        vector_append(memory, &arenas, next);
        next = target_u64(target, next + ARENA_NEXT);
    } while (next != main_arena && arenas.count < ARENA_LIMIT);
    return arenas;
}
