/* A pointer that has passed through an int is the low half of an address that is still valid. */
#include "base/debug.h"
#include "capture/boundary/boundary.h"

enum {
    WORD = sizeof(uint64_t),
    STACK_SEARCHED = 32 * KIB, /* on either side of the stack pointer */
    LARGEST_NUMBER = 16 * MIB, /* below it, a value is more probably a count or an index */
    SMALL_PROCESS = 256 * MIB, /* in which one number in sixteen fits some mapping by chance */
    CHUNK_ALIGNMENT = 2 * WORD,
};

static bool is_whole_of(const struct target *target, uint64_t word, uint32_t half)
{
    const struct target_mapping *mapping =
        (uint32_t)word == half && word > UINT32_MAX ? target_mapping_at(target, word) : NULL;
    return mapping && mapping->readable;
}

/* The call that returned it has left copies below the stack pointer. */
static uint64_t find_on_stack(const struct crash *crash, uint32_t half)
{
    uint64_t sp = crash->top->sp & -(uint64_t)WORD;
    for (uint64_t slot = sp - STACK_SEARCHED; slot < sp + STACK_SEARCHED; slot += WORD) {
        uint64_t word = target_u64(crash->target, slot);
        if (is_whole_of(crash->target, word, half))
            return word;
    }
    return 0;
}

/* malloc keeps a block's size, and three flags, in the word before it. */
static bool begins_block(struct target *target, const struct target_mapping *mapping,
                         uint64_t address)
{
    uint64_t head = target_u64(target, address - WORD);
    return mapping->writable && address % CHUNK_ALIGNMENT == 0 && !(head & WORD) &&
           head >= 2 * (uint64_t)CHUNK_ALIGNMENT && head / 2 < mapping->end - address;
}

static uint64_t find_in_mappings(struct target *target, uint32_t half)
{
    uint64_t total = 0, any = 0;
    vector_for_each (mapping, &target->mappings) {
        uint64_t address = mapping->start + (uint32_t)(half - (uint32_t)mapping->start);
        total += mapping->readable ? mapping->end - mapping->start : 0;
        if (address >= mapping->end || !is_whole_of(target, address, half))
            continue;
        if (begins_block(target, mapping, address))
            return address;
        any = address;
    }
    return total < SMALL_PROCESS && half > LARGEST_NUMBER ? any : 0;
}

void pointer_examine(const struct crash *crash)
{
    const struct fault *fault = &crash->report->fault;
    struct boundary *boundary = &crash->report->boundary;
    uint64_t pointer = fault->address.value;
    uint64_t offset = pointer - fault->base_value.value; /* free() reads just before its block */
    if (fault->base_value.known && offset + CHUNK_ALIGNMENT < LARGEST_NUMBER)
        pointer = fault->base_value.value;
    bool fits = pointer <= UINT32_MAX || (int64_t)pointer == (int32_t)pointer;
    if (!fits || pointer < NULL_PAGE_END || -pointer < NULL_PAGE_END)
        return;

    uint64_t seen = find_on_stack(crash, (uint32_t)pointer);
    uint64_t whole = seen ?: find_in_mappings(crash->target, (uint32_t)pointer);
    debug("boundary", "the bad pointer fits in 32 bits, and %s",
          seen    ? "the whole is on the stack"
          : whole ? "ends a valid address"
                  : "ends no address");
    if (!whole)
        return;
    boundary->whole_pointer = KNOWN(whole);
    boundary->whole_pointer_basis = seen ? BASIS_READ : BASIS_INFERRED;
}
