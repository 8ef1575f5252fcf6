/* Walks a segment from chunk to chunk: sizes, boundary tags, and the links of the bins. */
#include "runtimes/glibc/heap.h"

#include "base/clock.h"

enum {
    CONVINCING_CHAIN = 6,
    FARTHEST_NEIGHBOUR = 16 * MIB,
    LOW_BYTE = 0xff,
};

/* Where the row of chunks ends: at the top chunk, or at the last of two fenceposts. */
static uint64_t last_chunk(const struct heap_segment *segment)
{
    return segment->top ?: segment->end - CHUNK_HEADER;
}

static bool size_is_plausible(struct target *target, const struct heap_segment *segment,
                              uint64_t chunk)
{
    uint64_t flags = target_u64(target, chunk + CHUNK_SIZE) & CHUNK_FLAGS;
    uint64_t size = chunk_size(target, chunk);
    uint64_t room = last_chunk(segment) - chunk;
    bool fencepost = !segment->top && size == room;
    return size % CHUNK_ALIGNMENT == 0 && (size >= CHUNK_SMALLEST || (fencepost && size > 0)) &&
           size <= room && !(flags & CHUNK_IS_MMAPPED) &&
           !(segment->main && (flags & CHUNK_NON_MAIN_ARENA));
}

static bool starts_chain(struct target *target, const struct heap_segment *segment, uint64_t chunk)
{
    for (int i = 0; i < CONVINCING_CHAIN && chunk != last_chunk(segment); i++) {
        if (!size_is_plausible(target, segment, chunk))
            return false;
        chunk += chunk_size(target, chunk);
    }
    return true;
}

/* The first address after a chunk, and before `limit`, from which whole chunks go on; or 0. */
static uint64_t find_true_neighbour(struct target *target, const struct heap_segment *segment,
                                    uint64_t chunk, uint64_t limit)
{
    limit = MIN(limit, MIN(last_chunk(segment), chunk + FARTHEST_NEIGHBOUR));
    for (uint64_t next = chunk + CHUNK_SMALLEST; next <= limit; next += CHUNK_ALIGNMENT)
        if (starts_chain(target, segment, next))
            return next;
    return 0;
}

static bool link_is_plausible(const struct heap_walk *walk, const struct heap_segment *segment,
                              uint64_t link)
{
    return link - segment->arena < walk->layout->size || heap_holds_chunk(walk, link);
}

static bool is_in_bin(struct target *target, uint64_t chunk)
{
    return target_u64(target, target_u64(target, chunk + CHUNK_FD) + CHUNK_BK) == chunk ||
           target_u64(target, target_u64(target, chunk + CHUNK_BK) + CHUNK_FD) == chunk;
}

/* What the size word should be, unless the overwriting went on over further headers. */
static struct number true_size_word(struct target *target, const struct heap_segment *segment,
                                    uint64_t previous, uint64_t chunk)
{
    uint64_t flags = previous && is_in_bin(target, previous) ? 0 : CHUNK_PREV_INUSE;
    if (chunk == segment->top)
        return KNOWN((segment->end - chunk) | flags);

    uint64_t next = find_true_neighbour(target, segment, chunk, UINT64_MAX);
    uint64_t found = target_u64(target, chunk + CHUNK_SIZE);
    bool goes_on = next > chunk + CHUNK_SMALLEST && found != 0 &&
                   target_u64(target, chunk + CHUNK_SMALLEST + CHUNK_SIZE) == found;
    if (!segment->main && !is_in_bin(target, chunk))
        flags |= CHUNK_NON_MAIN_ARENA;
    return next && !goes_on ? KNOWN((next - chunk) | flags) : (struct number){0};
}

/* The two chunks before the one being checked; 0 at the start of a segment. */
struct trail {
    uint64_t previous, before_that;
};

static bool blame_size(struct heap_walk *walk, const struct heap_segment *segment,
                       struct trail trail, uint64_t chunk)
{
    /* One byte too many can leave a size that is plausible but leads here, to no header at all. */
    uint64_t nearer = 0;
    if (trail.previous)
        nearer =
            find_true_neighbour(walk->target, segment, trail.previous, chunk - CHUNK_ALIGNMENT);
    if (nearer && ((nearer - trail.previous) ^ (chunk - trail.previous)) <= LOW_BYTE) {
        chunk = trail.previous;
        trail.previous = trail.before_that;
    }
    enum heap_damage damage = HEAP_UNDERRUN;
    if (trail.previous)
        damage = is_in_bin(walk->target, trail.previous) ? HEAP_WRITE_AFTER_FREE : HEAP_OVERRUN;
    heap_blame_block(walk, damage, trail.previous);
    return heap_blame_word(walk, chunk + CHUNK_SIZE, "size",
                           true_size_word(walk->target, segment, trail.previous, chunk));
}

/* A bin is a ring, so going round it the other way arrives from where a link should point. */
static struct number true_link(const struct heap_walk *walk, uint64_t arena, uint64_t chunk,
                               unsigned other_way)
{
    for (uint64_t i = 0; i < ARENA_BIN_COUNT; i++) {
        uint64_t bin = arena + walk->layout->bins + i * CHUNK_HEADER - CHUNK_FD;
        uint64_t member = bin;
        do {
            uint64_t next = target_u64(walk->target, member + other_way);
            if (next == chunk)
                return KNOWN(member);
            member = next;
        } while (member && member != bin && clock_ms_until(walk->deadline) > 0);
    }
    return (struct number){0};
}

static bool check_links(struct heap_walk *walk, const struct heap_segment *segment, uint64_t chunk)
{
    bool forward = link_is_plausible(walk, segment, target_u64(walk->target, chunk + CHUNK_FD));
    if (forward && link_is_plausible(walk, segment, target_u64(walk->target, chunk + CHUNK_BK)))
        return false;
    heap_blame_block(walk, HEAP_WRITE_AFTER_FREE, chunk);
    return heap_blame_word(walk, chunk + (forward ? CHUNK_BK : CHUNK_FD), forward ? "bk" : "fd",
                           true_link(walk, segment->arena, chunk, forward ? CHUNK_FD : CHUNK_BK));
}

/* The chunk says that the one before it is free. */
static bool check_free_neighbour(struct heap_walk *walk, const struct heap_segment *segment,
                                 struct trail trail, uint64_t chunk)
{
    struct target *target = walk->target;
    uint64_t size = chunk - trail.previous;
    map_insert(&walk->free_chunks, trail.previous, NULL);
    if (target_u64(target, chunk) == size)
        return check_links(walk, segment, trail.previous);
    if (!is_in_bin(target, trail.previous)) /* it is in use, and its overrun cleared the flag */
        return blame_size(walk, segment, trail, chunk);
    heap_blame_block(walk, HEAP_WRITE_AFTER_FREE, trail.previous);
    return heap_blame_word(walk, chunk, "prev_size", KNOWN(size));
}

/* At memory that a core lacks, at a gap that someone else took with sbrk, or for want of time. */
static bool cannot_go_on(struct heap_walk *walk, const struct heap_segment *segment, uint64_t chunk)
{
    uint64_t word;
    return !target_read(walk->target, chunk + CHUNK_SIZE, &word, sizeof word) ||
           (segment->main && word == (CHUNK_HEADER | CHUNK_PREV_INUSE) &&
            target_u64(walk->target, chunk + CHUNK_HEADER + CHUNK_SIZE) == word) ||
           clock_ms_until(walk->deadline) == 0;
}

bool heap_check_chunks(struct heap_walk *walk, const struct heap_segment *segment)
{
    struct target *target = walk->target;
    struct trail trail = {0};
    for (uint64_t chunk = segment->start; chunk <= last_chunk(segment);) {
        if (cannot_go_on(walk, segment, chunk)) {
            walk->heap->incomplete = true;
            return false;
        }
        if (chunk == last_chunk(segment))
            return segment->top && chunk + chunk_size(target, chunk) != segment->end &&
                   blame_size(walk, segment, trail, chunk);
        if (!size_is_plausible(target, segment, chunk))
            return blame_size(walk, segment, trail, chunk);
        if (trail.previous && !(target_u64(target, chunk + CHUNK_SIZE) & CHUNK_PREV_INUSE) &&
            check_free_neighbour(walk, segment, trail, chunk))
            return true;
        walk->heap->blocks_checked.value++;
        trail = (struct trail){chunk, trail.previous};
        chunk += chunk_size(target, chunk);
    }
    return false;
}
