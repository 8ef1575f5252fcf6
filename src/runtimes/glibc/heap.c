/* Finds the heap's segments, runs the checks, and describes what they found. */
#include "runtimes/glibc/heap.h"

#include "base/clock.h"
#include "names/names.h"

enum {
    PATIENCE_MS = 1500,
    ARENA_FLAGS = 4,
    ARENA_NONCONTIGUOUS = 2,
    /* Other arenas live in aligned heaps that begin with a `heap_info`. */
    HEAP_ALIGNMENT = 64 * MIB,
    HEAP_INFO_PREVIOUS = 8,
    HEAP_INFO_SIZE = 16,
    MOST_SEGMENTS = 65536,
    MOST_REPEATS = 4096,
    STACK_SEARCHED = 4 * KIB,
};

bool heap_holds_chunk(const struct heap_walk *walk, uint64_t address)
{
    const struct target_mapping *mapping = target_mapping_at(walk->target, address);
    return address % CHUNK_ALIGNMENT == 0 && mapping && mapping->writable &&
           (!mapping->module || string_equals(mapping->path, "[heap]") || !*mapping->path);
}

bool heap_blame_block(struct heap_walk *walk, enum heap_damage damage, uint64_t chunk)
{
    walk->heap->damage = damage;
    if (chunk) {
        walk->heap->block.address = KNOWN(chunk + CHUNK_HEADER);
        walk->heap->block.size = KNOWN(chunk_size(walk->target, chunk) - CHUNK_SIZE);
    }
    return true;
}

/* Counts the words that equal the damaged one, from `address` on in one direction. */
static void count_repeats(struct heap_walk *walk, uint64_t address, uint64_t step)
{
    struct heap *heap = walk->heap;
    for (; heap->repeats < MOST_REPEATS && target_u64(walk->target, address) == heap->found.value;
         address += step)
        heap->repeats++;
}

bool heap_blame_word(struct heap_walk *walk, uint64_t address, const char *field,
                     struct number expected)
{
    struct heap *heap = walk->heap;
    heap->address = KNOWN(address);
    heap->field = field;
    heap->expected = expected;
    heap->found = KNOWN(target_u64(walk->target, address));

    heap->repeats = 1;
    if (heap->found.value) {
        count_repeats(walk, address - sizeof address, -sizeof address);
        count_repeats(walk, address + sizeof address, sizeof address);
    }
    return true;
}

/* The main arena grows by brk, so it ends where the memory that holds its top chunk does. */
static void add_main_segment(struct heap_walk *walk, uint64_t arena)
{
    struct target *target = walk->target;
    uint64_t top = target_u64(target, arena + walk->layout->top);
    uint64_t size = target_u64(target, arena + walk->layout->system_mem);
    const struct target_mapping *mapping = target_mapping_at(target, top);
    if (!mapping || target_u32(target, arena + ARENA_FLAGS) & ARENA_NONCONTIGUOUS) {
        walk->heap->incomplete = true;
        return;
    }
    while (mapping < vector_last(&target->mappings) && mapping[1].start == mapping->end &&
           mapping[1].writable && string_equals(mapping[1].path, mapping->path))
        mapping++;
    uint64_t start = roundup(mapping->end - size, CHUNK_ALIGNMENT);
    if (start <= top)
        *vector_push(&walk->memory, &walk->segments) =
            (struct heap_segment){arena, start, mapping->end, top, true};
}

static void add_heap_segments(struct heap_walk *walk, uint64_t arena)
{
    struct target *target = walk->target;
    uint64_t top = target_u64(target, arena + walk->layout->top);
    uint64_t info_size = arena % HEAP_ALIGNMENT; /* the arena follows its first heap's heap_info */
    for (uint64_t heap = top - top % HEAP_ALIGNMENT;
         target_u64(target, heap) == arena && walk->segments.count < MOST_SEGMENTS;
         heap = target_u64(target, heap + HEAP_INFO_PREVIOUS)) {
        uint64_t start = heap + info_size == arena ? arena + walk->layout->size : heap + info_size;
        uint64_t size = MIN(target_u64(target, heap + HEAP_INFO_SIZE), HEAP_ALIGNMENT);
        *vector_push(&walk->memory, &walk->segments) = (struct heap_segment){
            arena, roundup(start, CHUNK_ALIGNMENT), heap + size, EXCHANGE(top, 0)};
    }
}

static bool find_damage(struct heap_walk *walk, const struct target_thread *failing)
{
    vector_for_each (segment, &walk->segments)
        if (heap_check_chunks(walk, segment))
            return true;
    vector_for_each (arena, &walk->arenas)
        if (heap_check_fastbins(walk, *arena))
            return true;
    /* A thread that was running may be halfway through a change to its cache. */
    vector_for_each (thread, &walk->target->threads)
        if ((thread == failing || !thread->running) && heap_check_tcache(walk, thread))
            return true;
    return false;
}

/*
 * A second free that glibc refuses leaves the heap whole. The block is then the one free chunk
 * that the aborting frames still point at, if there is only one.
 */
static void find_block_freed_twice(struct heap_walk *walk, const struct target_thread *thread)
{
    uint64_t found = 0;
    uint64_t sp = registers_sp(&thread->registers);
    for (uint64_t address = sp; address < sp + STACK_SEARCHED; address += sizeof address) {
        uint64_t word = target_u64(walk->target, address);
        uint64_t chunk = map_find(&walk->free_chunks, word) ? word : word - CHUNK_HEADER;
        if (!map_find(&walk->free_chunks, chunk))
            continue;
        if (found && found != chunk)
            return;
        found = chunk;
    }
    if (found)
        heap_blame_block(walk, HEAP_DOUBLE_FREE, found);
}

static bool glibc_saw_double_free(const struct report *report)
{
    vector_for_each (message, &report->messages)
        if (string_contains_any(message->text, "double free detected", "(fasttop)", "(!prev)",
                                "(top)"))
            return true;
    return false;
}

static void name_pointer(struct target *target, struct report *report)
{
    struct heap *heap = &report->heap;
    const struct target_module *module = target_module_at(target, heap->found.value);
    if (!module)
        return;
    uint64_t offset;
    const char *symbol = target_symbol_at(target, heap->found.value, &offset);
    const char *name = name_native(&report->arena, slice_of(symbol));
    heap->points_into = name ? arena_format(&report->arena, "%s in %s", name, module->name)
                             : arena_string(&report->arena, module->name);
}

void glibc_check_heap(struct target *target, struct report *report)
{
    struct heap *heap = &report->heap;
    struct heap_walk walk = {target, heap, .deadline = clock_monotonic_ms() + PATIENCE_MS};
    walk.arenas = glibc_find_arenas(target, &walk.memory);
    if (walk.arenas.count > 0)
        walk.layout = glibc_arena_at(target, walk.arenas.items[0]);
    if (!walk.layout) {
        walk.arenas.count = 0;
        report_add_note(report, "The heap was not walked: no arena of malloc was found, so it is "
                                "damaged, or this glibc lays it out in a way that is not known.");
    }
    vector_for_each (arena, &walk.arenas) {
        if (arena == walk.arenas.items)
            add_main_segment(&walk, *arena);
        else
            add_heap_segments(&walk, *arena);
    }
    heap->incomplete |= walk.segments.count == 0;
    heap->blocks_checked.known = true;

    const struct thread *failing = report_failing_thread(report);
    const struct target_thread *thread = NULL;
    vector_for_each (candidate, &target->threads)
        if (failing && candidate->id == failing->id)
            thread = candidate;

    if (walk.segments.count > 0 && find_damage(&walk, thread)) {
        name_pointer(target, report);
    } else if (glibc_saw_double_free(report) && !heap->incomplete) {
        heap->damage = HEAP_DOUBLE_FREE;
        if (thread)
            find_block_freed_twice(&walk, thread);
    }
    map_free(&walk.free_chunks);
    arena_free(&walk.memory);
}
