/* The singly linked lists of small free chunks: each arena's fastbins, and each thread's tcache. */
#include "runtimes/glibc/heap.h"

#include "base/clock.h"

enum {
    FASTBIN_COUNT = 10,
    TCACHE_BIN_COUNT = 64,
    LATER_TCACHE_BIN_COUNT = 76,
    LONGEST_TCACHE_BIN = 1024,
    STATIC_TLS_SEARCHED = 16 * KIB,
    PAGE_BITS = 12,
};

/* The first block of each small size in a thread's cache. Links point past the chunks' headers. */
struct tcache {
    uint64_t entries[TCACHE_BIN_COUNT];
};

struct free_list {
    uint64_t first;     /* a chunk */
    uint64_t size;      /* of each */
    uint64_t link_bias; /* from a chunk to where links to it point */
};

static bool is_member(const struct heap_walk *walk, const struct free_list *list, uint64_t chunk)
{
    return heap_holds_chunk(walk, chunk) && chunk_size(walk->target, chunk) == list->size;
}

/* From glibc 2.32 on, a link is mixed with its own address. `*next` is 0 at the end. */
static bool follow_link(const struct heap_walk *walk, const struct free_list *list, uint64_t chunk,
                        uint64_t *next)
{
    uint64_t stored = target_u64(walk->target, chunk + CHUNK_FD);
    const uint64_t readings[] = {stored ^ ((chunk + CHUNK_FD) >> PAGE_BITS), stored};
    array_for_each (link, readings) {
        *next = *link ? *link - list->link_bias : 0;
        if (*next == 0 || is_member(walk, list, *next))
            return true;
    }
    return false;
}

static bool check_list(struct heap_walk *walk, const struct free_list *list)
{
    /* malloc has handed the damaged block out again, and kept its link as the list's head. */
    if (!is_member(walk, list, list->first)) {
        walk->heap->block.size = KNOWN(list->size - CHUNK_SIZE);
        return heap_blame_block(walk, HEAP_WRITE_AFTER_FREE, 0);
    }
    for (uint64_t chunk = list->first, next; chunk && clock_ms_until(walk->deadline) > 0;
         chunk = next) {
        bool added;
        map_insert(&walk->free_chunks, chunk, &added);
        if (!added)
            return heap_blame_block(walk, HEAP_DOUBLE_FREE, chunk);
        if (!follow_link(walk, list, chunk, &next)) {
            heap_blame_block(walk, HEAP_WRITE_AFTER_FREE, chunk);
            return heap_blame_word(walk, chunk + CHUNK_FD, "fd", (struct number){0});
        }
    }
    return false;
}

static uint64_t size_of_bin(size_t index)
{
    return CHUNK_SMALLEST + index * CHUNK_ALIGNMENT;
}

bool heap_check_fastbins(struct heap_walk *walk, uint64_t arena)
{
    for (size_t i = 0; walk->layout->fastbins && i < FASTBIN_COUNT; i++) {
        uint64_t first =
            target_u64(walk->target, arena + walk->layout->fastbins + i * sizeof first);
        if (first && check_list(walk, &(struct free_list){first, size_of_bin(i)}))
            return true;
    }
    return false;
}

/*
 * A `tcache_perthread_struct` has a count for each bin, and then the entries. From glibc 2.42 it
 * has more bins, and counts the room that is left in each. Another block of the same size would
 * hardly have counts that agree with nearly all its lists.
 */
static bool read_tcache(const struct heap_walk *walk, uint64_t address, struct tcache *tcache)
{
    enum { BIN_BYTES = sizeof(uint16_t) + sizeof(uint64_t) };
    if (!heap_holds_chunk(walk, address))
        return false;
    uint64_t bins = (chunk_size(walk->target, address - CHUNK_HEADER) - CHUNK_SIZE) / BIN_BYTES;
    uint16_t counts[TCACHE_BIN_COUNT];
    if ((bins != TCACHE_BIN_COUNT && bins != LATER_TCACHE_BIN_COUNT) ||
        !target_read(walk->target, address, counts, sizeof counts) ||
        !target_read(walk->target, address + bins * sizeof *counts, tcache, sizeof *tcache))
        return false;

    uint16_t when_empty = 0;
    for (size_t i = 0; bins == LATER_TCACHE_BIN_COUNT && i < TCACHE_BIN_COUNT; i++)
        when_empty = MAX(when_empty, counts[i]);
    size_t odd = 0;
    for (size_t i = 0; i < TCACHE_BIN_COUNT; i++) {
        odd += counts[i] > LONGEST_TCACHE_BIN || (counts[i] == when_empty) != !tcache->entries[i];
        if (counts[i] == when_empty && bins == TCACHE_BIN_COUNT)
            tcache->entries[i] = 0; /* malloc goes by the count */
    }
    return odd <= 1;
}

/*
 * One of libc's thread-local variables points at it. They lie close to the thread pointer, on the
 * side that the thread's descriptor does not take.
 */
static bool find_tcache(const struct heap_walk *walk, const struct target_thread *thread,
                        struct tcache *tcache)
{
    uint64_t pointer = thread->thread_pointer;
    uint64_t step = thread->pthread == pointer ? -sizeof step : sizeof step;
    for (uint64_t i = 1; i <= STATIC_TLS_SEARCHED / sizeof step; i++)
        if (read_tcache(walk, target_u64(walk->target, pointer + i * step), tcache))
            return true;
    return false;
}

bool heap_check_tcache(struct heap_walk *walk, const struct target_thread *thread)
{
    struct tcache tcache;
    if (!find_tcache(walk, thread, &tcache))
        return false;

    for (size_t i = 0; i < TCACHE_BIN_COUNT; i++) {
        struct free_list list = {tcache.entries[i] - CHUNK_HEADER, size_of_bin(i), CHUNK_HEADER};
        if (tcache.entries[i] && check_list(walk, &list))
            return true;
    }
    return false;
}
