#include "target/references.h"

enum { STUB_JUMP_LIMIT = 6 }; /* how far into a stub of the PLT its jump may begin */

static uint64_t reference_at(struct target *target, uint64_t address)
{
    uint8_t code[REFERENCE_WINDOW];
    if (!target_read(target, address, code, sizeof code))
        return 0;
    uint64_t named = target->cpu->find_reference(code, address);
    return target_module_at(target, named) == target_module_at(target, address) ? named : 0;
}

static uint64_t slot_of_stub(struct target *target, uint64_t stub)
{
    uint64_t slot = 0;
    for (uint64_t offset = 0; !slot && offset < STUB_JUMP_LIMIT; offset++)
        slot = reference_at(target, stub + offset);
    return slot;
}

address_list target_references_before(struct target *target, uint64_t pc, uint64_t size)
{
    address_list references = {0};
    for (uint64_t distance = 1; distance <= size; distance++) {
        uint64_t named = reference_at(target, pc - distance);
        if (!named)
            continue;
        vector_append(NULL, &references, named);
        uint64_t slot = target_is_code(target, named) ? slot_of_stub(target, named) : 0;
        if (slot)
            vector_append(NULL, &references, slot);
    }
    return references;
}

bool address_list_contains(const address_list *list, uint64_t address)
{
    vector_for_each (item, list)
        if (*item == address)
            return true;
    return false;
}
