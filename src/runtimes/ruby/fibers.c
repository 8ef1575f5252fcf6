#include "runtimes/ruby/fibers.h"

enum {
    LARGEST_FIBER_HEAD = 256,    /* before its context */
    THREAD_SIZE = 640,           /* at most */
    FIRST_FRAMES_SIZE = 1 * KIB, /* of the machine's stack */
    LARGEST_TAIL = 8 * KIB,      /* of a mapping, above the VM's stack */
};

struct search {
    struct ruby *ruby;
    const struct ruby_threads *threads;
    struct ruby_fibers *fibers;
    uint64_t context_offset;
};

/* In a context, the fiber comes just before the thread; and from 4.0 a serial number just after. */
static uint64_t fiber_of_context(struct ruby *ruby, uint64_t context)
{
    return ruby_word(ruby, context + ruby->at.context_thread - RUBY_WORD);
}

static uint64_t owner_mark(struct ruby *ruby, const struct ruby_fiber *fiber)
{
    if (ruby->version < RUBY_VERSION(4, 0))
        return fiber->address;
    return ruby_word(ruby, fiber->context + ruby->at.context_thread + RUBY_WORD);
}

/* Returns whether the address is a fiber's, which its context proves by pointing back. */
static bool add_fiber(struct search *search, uint64_t address)
{
    struct ruby *ruby = search->ruby;
    uint64_t context = address + search->context_offset;
    if (!address || fiber_of_context(ruby, context) != address)
        return false;
    const struct map_entry *entry =
        map_find(&search->threads->by_address, ruby_word(ruby, context + ruby->at.context_thread));
    const struct ruby_thread *thread = entry ? entry->pointer : NULL;
    if (!thread || thread->context == context || ruby_fiber_at(search->fibers, address))
        return thread;

    struct ruby_frames frames = ruby_read_frames(ruby, context);
    if (frames.list.count == 0)
        return true;
    struct ruby_fiber *fiber = arena_new(&ruby->scratch, struct ruby_fiber);
    *fiber = (struct ruby_fiber){address, context, thread, frames};
    vector_append(&ruby->scratch, &search->fibers->list, fiber);
    map_insert(&search->fibers->by_address, address, NULL)->pointer = fiber;
    map_insert(&search->fibers->by_owner, owner_mark(ruby, fiber), NULL)->pointer = fiber;
    return true;
}

/* The VM's stack ends in a dummy frame, whose environment is at that stack's very start. */
static uint64_t find_vm_stack(struct ruby *ruby, const struct target_mapping *mapping)
{
    uint64_t lowest = mapping->end - MIN(mapping->end - mapping->start, LARGEST_TAIL);
    for (uint64_t slot = mapping->end - RUBY_WORD; slot >= lowest; slot -= RUBY_WORD) {
        uint64_t environment = ruby_word(ruby, slot);
        if (environment > mapping->start && environment < slot &&
            ruby_environment_is_dummy(ruby, environment))
            return environment;
    }
    return 0;
}

/* The function with which a fiber begins keeps it, or its context, on the machine's stack. */
static void search_mapping(struct search *search, const struct target_mapping *mapping)
{
    struct ruby *ruby = search->ruby;
    uint64_t top = find_vm_stack(ruby, mapping);
    for (uint64_t depth = 0; top && depth < FIRST_FRAMES_SIZE; depth += RUBY_WORD) {
        uint64_t word = ruby_word(ruby, top - depth);
        uint64_t readings[] = {word, word - search->context_offset};
        array_for_each (fiber, readings) {
            uint64_t stack =
                ruby_word(ruby, *fiber + search->context_offset + ruby->at.context_stack);
            if (stack > mapping->start && stack <= top && add_fiber(search, *fiber))
                return;
        }
    }
}

void ruby_fibers_read(struct ruby *ruby, const struct ruby_threads *threads,
                      struct ruby_fibers *fibers)
{
    if (threads->list.count == 0)
        return;
    uint64_t context = threads->list.items[0]->context;
    struct search search = {ruby, threads, fibers, context - fiber_of_context(ruby, context)};
    if (search.context_offset > LARGEST_FIBER_HEAD) {
        report_add_note(
            ruby->workspace->report,
            "Suspended fibers are missing: this build lays them out in an unknown way.");
        return;
    }
    vector_for_each (thread, &threads->list)
        for (uint64_t offset = 0; offset < THREAD_SIZE; offset += RUBY_WORD)
            add_fiber(&search, ruby_word(ruby, (*thread)->address + offset));
    vector_for_each (mapping, &ruby->target->mappings)
        if (mapping->writable && !mapping->path[0])
            search_mapping(&search, mapping);
}

void ruby_fibers_free(struct ruby_fibers *fibers)
{
    map_free(&fibers->by_address);
    map_free(&fibers->by_owner);
    *fibers = (struct ruby_fibers){0};
}

const struct ruby_fiber *ruby_fiber_at(const struct ruby_fibers *fibers, uint64_t address)
{
    const struct map_entry *entry = map_find(&fibers->by_address, address);
    return entry ? entry->pointer : NULL;
}

const struct ruby_fiber *ruby_fiber_holding(struct ruby *ruby, const struct ruby_fibers *fibers,
                                            uint64_t mutex)
{
    const struct map_entry *entry = map_find(&fibers->by_owner, ruby_word(ruby, mutex));
    return entry ? entry->pointer : NULL;
}
