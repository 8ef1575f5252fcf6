/*
 * Checks glibc's heap from outside, without debug symbols, and finds the first damage.
 *
 * The heap is a row of chunks. Each begins with two words: prev_size, which the chunk before may
 * use for data while it is allocated, and size, whose low bits are flags. malloc returns the
 * address after those. A free chunk keeps its list's links, fd and bk, in the next two words.
 */
#pragma once

#include "report/report.h"
#include "runtimes/glibc/arenas.h"

/* Fills the report's `heap`. */
void glibc_check_heap(struct target *target, struct report *report);

/* The rest is shared by heap.c, heap_chunks.c and heap_lists.c. */

enum {
    CHUNK_SIZE = 8,
    CHUNK_FD = 16,
    CHUNK_BK = 24,
    CHUNK_HEADER = 16,
    CHUNK_ALIGNMENT = 16,
    CHUNK_SMALLEST = 32,
    CHUNK_PREV_INUSE = 1,
    CHUNK_IS_MMAPPED = 2,
    CHUNK_NON_MAIN_ARENA = 4,
    CHUNK_FLAGS = 7,
};

/* A stretch of memory that one arena fills with chunks. */
struct heap_segment {
    uint64_t arena;
    uint64_t start, end;
    uint64_t top; /* the free chunk at its end; 0 if it is closed by fenceposts instead */
    bool main;
};

struct heap_walk {
    struct target *target;
    struct heap *heap;
    address_list arenas;
    const struct arena_layout *layout;
    VECTOR(struct heap_segment) segments;
    struct map free_chunks; /* those seen so far */
    int64_t deadline;
    struct arena memory;
};

static inline uint64_t chunk_size(struct target *target, uint64_t chunk)
{
    return target_u64(target, chunk + CHUNK_SIZE) & ~(uint64_t)CHUNK_FLAGS;
}

bool heap_holds_chunk(const struct heap_walk *walk, uint64_t address);

/* Record damage, and return true. A `chunk` of 0 is a block that is not known. */
bool heap_blame_block(struct heap_walk *walk, enum heap_damage damage, uint64_t chunk);
bool heap_blame_word(struct heap_walk *walk, uint64_t address, const char *field,
                     struct number expected);

/* Each returns whether it found damage. */
bool heap_check_chunks(struct heap_walk *walk, const struct heap_segment *segment);
bool heap_check_fastbins(struct heap_walk *walk, uint64_t arena);
bool heap_check_tcache(struct heap_walk *walk, const struct target_thread *thread);
