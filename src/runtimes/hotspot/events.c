/* The VM's tables do not describe its logs, so this one is found by its name and its shape. */
#include "runtimes/hotspot/events.h"

#include "base/debug.h"

#define LOG_NAME "Internal exceptions"
#define ENTRY_OPENING "Exception <a '"

enum {
    WORDS_TO_NAME = 32, /* a mutex comes first */
    WORDS_TO_RECORDS = 5,
    ENTRY_LIMIT = 512,
    RECORD_LIMIT = ENTRY_LIMIT + 4 * VM_WORD,
    LENGTH_LIMIT = 1024,
    STATICS_LIMIT = 8 * MIB,
};

/* A record is a time, a thread, a pointer to its own text, and the text. */
enum { TIME_BEFORE = 3 * VM_WORD, TEXT_POINTER_BEFORE = VM_WORD };

static bool is_on_c_heap(const struct vm *vm, uint64_t address)
{
    const struct target_mapping *mapping =
        address % VM_WORD == 0 ? target_mapping_at(vm->target, address) : NULL;
    return mapping && mapping->writable && !target_module_at(vm->target, address);
}

static bool is_log_name(const struct vm *vm, uint64_t address)
{
    char text[sizeof LOG_NAME];
    return address >= vm->libjvm->start && address < vm->libjvm->end &&
           target_read(vm->target, address, text, sizeof text) &&
           memcmp(text, LOG_NAME, sizeof text) == 0;
}

struct ring {
    uint64_t records, length;
};

/* A log ends with three ints, the first of them its length, and the pointer to its records. */
static struct ring ring_of(const struct vm *vm, uint64_t log)
{
    int name = 0;
    while (name < WORDS_TO_NAME && !is_log_name(vm, vm_word(vm, log, name)))
        name++;
    for (int i = name + 1; name < WORDS_TO_NAME && i <= name + WORDS_TO_RECORDS; i++)
        if (is_on_c_heap(vm, vm_word(vm, log, i)))
            return (struct ring){vm_word(vm, log, i),
                                 MIN((uint32_t)vm_word(vm, log, i - 2), LENGTH_LIMIT)};
    return (struct ring){0};
}

static struct ring find_ring(const struct vm *vm)
{
    vector_for_each (mapping, &vm->target->mappings) {
        if (mapping->module != vm->libjvm || !mapping->writable)
            continue;
        uint64_t end = MIN(mapping->end, mapping->start + STATICS_LIMIT);
        for (uint64_t variable = mapping->start; variable < end; variable += VM_WORD) {
            uint64_t pointer = vm_word(vm, variable, 0);
            struct ring ring = is_on_c_heap(vm, pointer) ? ring_of(vm, pointer) : (struct ring){0};
            if (ring.length)
                return ring;
        }
    }
    return (struct ring){0};
}

static int compare_times(const void *a, const void *b)
{
    return COMPARE(((const struct thrown *)a)->seconds, ((const struct thrown *)b)->seconds);
}

/* "Exception <a 'java/lang/OutOfMemoryError'{0x00000000ffe06bc0}> (0x00000000ffe06bc0) ..." */
thrown_list events_list_exceptions(struct vm *vm)
{
    thrown_list list = {0};
    struct ring ring = find_ring(vm);
    uint64_t end = ring.records + ring.length * RECORD_LIMIT;
    for (uint64_t at = ring.records; at < end; at += VM_WORD) {
        if (target_u64(vm->target, at - TEXT_POINTER_BEFORE) != at)
            continue;
        struct slice text = slice_of(target_string(vm->target, at, ENTRY_LIMIT, &vm->now.arena));
        struct thrown thrown;
        if (target_read(vm->target, at - TIME_BEFORE, &thrown.seconds, sizeof thrown.seconds) &&
            slice_skip(&text, ENTRY_OPENING) && slice_take_until(&text, "'", &thrown.class_name) &&
            slice_skip_past(&text, "> (") && slice_take_hex(&text, &thrown.object))
            vector_append(&vm->now.arena, &list, thrown);
    }
    debug("hotspot", "the log of exceptions has %zu of %zu entries", list.count,
          (size_t)ring.length);
    vector_sort(&list, compare_times);
    return list;
}
