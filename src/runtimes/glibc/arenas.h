/* The arenas of 64-bit glibc's malloc from 2.27 on, found without debug symbols. */
#pragma once

#include "target/libc.h"

enum { ARENA_MUTEX = 0, ARENA_BIN_COUNT = 127 };

/* Offsets in a `struct malloc_state`. */
struct arena_layout {
    uint64_t fastbins; /* 0 where there are none */
    uint64_t top;
    uint64_t bins; /* pairs of fd and bk; the first is the unsorted bin */
    uint64_t next, system_mem, size;
};

/* The layout of the arena at this address, or NULL unless one that has been set up lies there. */
const struct arena_layout *glibc_arena_at(struct target *target, uint64_t address);

/* Every arena, the main one first; none if glibc's malloc has never been called. */
address_list glibc_find_arenas(struct target *target, struct arena *memory);
