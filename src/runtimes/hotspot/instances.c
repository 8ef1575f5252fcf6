#include "runtimes/hotspot/instances.h"

#include "base/memory.h"
#include "runtimes/hotspot/object.h"

/* It is read in a few seconds. */
#define SEARCH_LIMIT (UINT64_C(4096) * MIB)

enum { PIECE_SIZE = 256 * KIB, INSTANCE_LIMIT = 4096 };

static void search_range(struct vm *vm, const struct java_class *class, uint64_t start,
                         uint64_t end, address_list *found)
{
    AUTO_FREE uint64_t *words = xmalloc(PIECE_SIZE + VM_WORD);
    for (uint64_t piece = start; piece < end; piece += PIECE_SIZE) {
        size_t count = MIN(end - piece, PIECE_SIZE) / VM_WORD;
        if (!target_read(vm->target, piece, words, count * VM_WORD))
            continue;
        words[count] = vm_word(vm, piece, (int64_t)count);
        for (size_t i = 0; i < count; i++)
            if (object_header_class(&vm->now.format, &words[i]) == class->address &&
                found->count < INSTANCE_LIMIT)
                vector_append(NULL, found, piece + i * VM_WORD);
    }
}

address_list instances_find(struct vm *vm, const struct java_class *class)
{
    const struct vm_layout *layout = &vm->layout;
    uint64_t reserved = vm_static(vm, layout->heap.instance) + layout->heap.reserved.value;
    uint64_t low = vm_field(vm, reserved, layout->heap.start);
    uint64_t high = low + vm_field(vm, reserved, layout->heap.words) * VM_WORD;

    address_list found = {0};
    uint64_t budget = class ? SEARCH_LIMIT : 0;
    vector_for_each (mapping, &vm->target->mappings) {
        uint64_t start = MAX(mapping->start, low), end = MIN(mapping->end, high);
        if (!mapping->writable || start >= end)
            continue;
        uint64_t size = MIN(end - start, budget);
        search_range(vm, class, start, start + size, &found);
        budget -= size;
    }
    return found;
}
