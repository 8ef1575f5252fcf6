/*
 * The arenas of glibc's malloc, found without debug symbols. An arena is a `struct malloc_state`;
 * the offsets here hold for 64-bit glibc from 2.27 on.
 */
#pragma once

#include "target/libc.h"

enum {
    ARENA_MUTEX = 0,
    ARENA_FASTBINS = 16,
    ARENA_TOP = 96,
    ARENA_BINS = 112, /* pairs of fd and bk; the first is the unsorted bin */
    ARENA_BIN_COUNT = 127,
    ARENA_NEXT = 2160,
    ARENA_SYSTEM_MEM = 2184,
    ARENA_SIZE = 2200,
};

/* Whether an arena that has been set up lies at this address. */
bool glibc_is_arena(struct target *target, uint64_t address);

/* Every arena, the main one first; none if glibc's malloc has never been called. */
address_list glibc_find_arenas(struct target *target, struct arena *memory);
