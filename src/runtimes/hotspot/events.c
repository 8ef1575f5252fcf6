/* The VM's tables do not describe its logs, so this one is found by its name and its shape. */
#include "runtimes/hotspot/events.h"

#define LOG_NAME "Internal exceptions"
#define ENTRY_OPENING "Exception <a '"

enum {
    WORDS_TO_NAME = 32, /* a mutex comes first */
    WORDS_TO_RECORDS = 5,
    RECORDS_SIZE = 12 * KIB,
    ENTRY_LIMIT = 512,
    STATICS_LIMIT = 8 * MIB,
};

/* A record is a time, a thread, a pointer to its own text, and the text. */
enum { TIME_BEFORE = 3 * VM_WORD, TEXT_POINTER_BEFORE = VM_WORD };

static bool is_on_c_heap(const struct vm *vm, uint64_t address)
{
    const struct target_mapping *mapping =
        address % VM_WORD == 0 ? target_mapping_at(vm->target, address) : NULL;
    return mapping && mapping->writable && !mapping->module;
}

static bool is_log_name(const struct vm *vm, uint64_t address)
{
    char text[sizeof LOG_NAME];
    return address >= vm->libjvm->start && address < vm->libjvm->end &&
           target_read(vm->target, address, text, sizeof text) &&
           memcmp(text, LOG_NAME, sizeof text) == 0;
}

/* Returns 0 if the object is not that log. */
static uint64_t records_of(const struct vm *vm, uint64_t log)
{
    int name = 0;
    while (name < WORDS_TO_NAME && !is_log_name(vm, vm_word(vm, log, name)))
        name++;
    for (int i = 1; name < WORDS_TO_NAME && i <= WORDS_TO_RECORDS; i++)
        if (is_on_c_heap(vm, vm_word(vm, log, name + i)))
            return vm_word(vm, log, name + i);
    return 0;
}

static uint64_t find_records(const struct vm *vm)
{
    vector_for_each (mapping, &vm->target->mappings) {
        if (mapping->module != vm->libjvm || !mapping->writable)
            continue;
        uint64_t end = MIN(mapping->end, mapping->start + STATICS_LIMIT);
        for (uint64_t variable = mapping->start; variable < end; variable += VM_WORD) {
            uint64_t pointer = vm_word(vm, variable, 0);
            uint64_t records = is_on_c_heap(vm, pointer) ? records_of(vm, pointer) : 0;
            if (records)
                return records;
        }
    }
    return 0;
}

static int compare_times(const void *a, const void *b)
{
    return COMPARE(((const struct thrown *)a)->seconds, ((const struct thrown *)b)->seconds);
}

/* "Exception <a 'java/lang/OutOfMemoryError'{0x00000000ffe06bc0}> (0x00000000ffe06bc0) ..." */
thrown_list events_list_exceptions(struct vm *vm)
{
    thrown_list list = {0};
    uint64_t records = find_records(vm);
    for (uint64_t at = records; records && at < records + RECORDS_SIZE; at += VM_WORD) {
        if (target_u64(vm->target, at - TEXT_POINTER_BEFORE) != at)
            continue;
        struct slice text = slice_of(target_string(vm->target, at, ENTRY_LIMIT, &vm->now.arena));
        struct thrown thrown;
        if (target_read(vm->target, at - TIME_BEFORE, &thrown.seconds, sizeof thrown.seconds) &&
            slice_skip(&text, ENTRY_OPENING) && slice_take_until(&text, "'", &thrown.class_name) &&
            slice_skip_past(&text, "> (") && slice_take_hex(&text, &thrown.object))
            vector_append(&vm->now.arena, &list, thrown);
    }
    vector_sort(&list, compare_times);
    return list;
}
