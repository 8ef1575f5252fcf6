#include "runtimes/musl/heap.h"

#include "runtimes/musl/code.h"
#include "target/callee.h"
#include "unwind/emulation.h"
#include "unwind/instructions.h"

enum { UNIT = 16, AREA_SIZE = 4 * KIB, CONTEXT_HEAD_SIZE = 80, CALL_DEPTH = 2 };

/* The four bytes before a block. */
struct header {
    uint8_t has_long_offset;
    uint8_t index : 5, reserved : 3; /* of its slot; and the slot's spare bytes, up to 5 */
    uint16_t offset;                 /* in units, from the group's first slot */
};

enum { FREED_INDEX = 31, FREED_RESERVED = 7, MANY_RESERVED = 5 };

/* What describes a group of slots. The group begins with a pointer to it. */
struct meta {
    uint64_t previous, next, group;
    uint32_t available, freed;
    uint64_t last_index : 5, freeable : 1, size_class : 6, pages : 52;
};

/* The allocator's state begins with a random number, and so does each page of its metadata. */
static bool is_context(struct target *target, uint64_t address)
{
    uint64_t secret = target_u64(target, address);
    for (uint64_t field = address; secret > UINT32_MAX && field < address + CONTEXT_HEAD_SIZE;
         field += sizeof field) {
        uint64_t area = target_u64(target, field);
        if (area % AREA_SIZE == 0 && area != address && target_u64(target, area) == secret)
            return true;
    }
    return false;
}

static bool uses_context(struct target *target, uint64_t entry, unsigned depth)
{
    AUTO_EMULATION struct emulation run = {target, path_from_anything(target->cpu, entry)};
    while (emulation_next(&run)) {
        struct term address = emulation_accessed_address(&run);
        if (term_is_constant(address) && is_context(target, (uint64_t)address.offset))
            return true;
    }
    /* A second pass, since a path that is lost in a callee never comes back to what follows. */
    AUTO_EMULATION struct emulation calls = {target, path_from_anything(target->cpu, entry)};
    while (depth > 0 && emulation_next(&calls))
        if (calls.effect.flow == FLOW_CALL &&
            uses_context(target, callee_of(target, &calls.effect.destination).address, depth - 1))
            return true;
    return false;
}

/* Where there is no instruction for it, musl stores to address 0, and the compiler adds a trap. */
static bool is_deliberate(struct target *target, uint64_t pc, uint64_t fault_address)
{
    struct effect effect;
    if (!effect_at(target, pc, &effect))
        return false;
    if (effect.flow != FLOW_STOP && effect.move_count > 0 && fault_address == 0 &&
        !effect_at(target, pc + effect.length, &effect))
        return false;
    return effect.flow == FLOW_STOP && !effect.returns;
}

/* By size class; 0 for a block that has a mapping to itself. */
static uint64_t slot_size(unsigned size_class)
{
    static const uint16_t units[] = {
        1,   2,   3,   4,    5,    6,    7,    8,    9,    10,   12,   15,   18,   20,   25,   31,
        36,  42,  50,  63,   72,   84,   102,  127,  146,  170,  204,  255,  292,  340,  409,  511,
        584, 682, 818, 1023, 1169, 1364, 1637, 2047, 2340, 2730, 3276, 4095, 4680, 5460, 6552, 8191,
    };
    return size_class < COUNT_OF(units) ? (uint64_t)units[size_class] * UNIT : 0;
}

/* The byte after a block and the byte after its slot are both kept zero. */
static void check_end(struct target *target, uint64_t block, struct header header,
                      const struct meta *meta, struct heap *heap)
{
    bool is_alone = meta->last_index == 0 && meta->pages > 0;
    uint64_t stride = is_alone ? meta->pages * AREA_SIZE - UNIT : slot_size(meta->size_class);
    uint64_t end = meta->group + UNIT + stride * (header.index + 1) - sizeof header;
    uint64_t reserved = header.reserved < MANY_RESERVED
                            ? header.reserved
                            : target_u32(target, end - sizeof(uint32_t));
    if (end < block || end - block > stride)
        return;
    bool has_size = reserved >= header.reserved && reserved <= end - block;
    if (has_size && target_u8(target, end - reserved) == 0 && target_u8(target, end) == 0)
        return;
    heap->damage = HEAP_OVERRUN;
    heap->block.address = KNOWN(block);
    heap->block.size = KNOWN(end - block - (has_size ? reserved : 0));
}

/* Repeats the checks that free() makes. Says nothing of a block that passes them. */
static void check_block(struct target *target, uint64_t block, struct heap *heap)
{
    struct header header;
    struct meta meta;
    if (!target_read(target, block - sizeof header, &header, sizeof header))
        return;
    if (block % UNIT == 0 && header.index == FREED_INDEX && header.reserved == FREED_RESERVED &&
        header.offset == 0) {
        heap->damage = HEAP_DOUBLE_FREE;
        heap->block.address = KNOWN(block);
        return;
    }
    uint64_t group = block - (uint64_t)header.offset * UNIT - UNIT;
    if (block % UNIT == 0 && !header.has_long_offset &&
        target_read(target, target_u64(target, group), &meta, sizeof meta) && meta.group == group &&
        header.index <= meta.last_index)
        check_end(target, block, header, &meta, heap);
}

/* The first argument of the function at `entry`, if its frame still has it; or 0. */
static uint64_t first_argument(struct target *target, uint64_t entry, struct registers registers)
{
    return instructions_rewind(target, entry, &registers)
               ? registers_get(&registers, target->cpu->this_pointer)
               : 0;
}

/* A function that ends with free() jumps there. Its own argument and its own calls say nothing. */
static struct callee musl_function_called(struct target *target, const struct native_frame *caller,
                                          const struct registers *at_fault)
{
    struct callee called = callee_before(target, caller->pc);
    if (musl_has_code_at(target, called.address))
        return called;
    AUTO_EMULATION struct emulation run = {target, path_from_anything(target->cpu, called.address)};
    while (emulation_next(&run)) {
        if (!musl_has_code_at(target, run.path.pc))
            continue;
        struct registers at_entry = *at_fault;
        if (instructions_rewind(target, run.path.pc, &at_entry))
            return callee_at(target, run.path.pc);
        emulation_drop(&run);
    }
    return (struct callee){0};
}

static bool is_allocator(struct target *target, struct callee function, unsigned depth)
{
    return string_is_any(function.symbol, "free", "realloc", "malloc", "calloc", "aligned_alloc") ||
           uses_context(target, function.address, depth);
}

/* A group is unmapped with its last block, and leaves a gap among the others. */
static bool may_have_been_block(const struct target *target, uint64_t address)
{
    enum { LARGEST_GAP = 256 * MIB };
    vector_for_each (mapping, &target->mappings)
        if (address > UINT32_MAX && mapping->start - address < LARGEST_GAP)
            return true;
    return target_mapping_at(target, address - 1);
}

void musl_examine_fault(struct target *target, const struct stack *stack, size_t faulted,
                        struct report *report)
{
    const struct native_frame *frame = &stack->frames.items[faulted];
    size_t end = musl_frames_end(target, stack, faulted);
    if (end == faulted || faulted + 1 >= stack->frames.count)
        return;
    struct callee inner = musl_function_called(target, frame + 1, frame->registers), outer = {0};
    if (faulted + 1 < end && faulted + 2 < stack->frames.count)
        outer = musl_function_called(target, frame + 2, frame->registers);
    uint64_t fault_address = report->fault.address.value;
    bool deliberate = is_deliberate(target, frame->pc, fault_address) &&
                      frame->pc - inner.address > sizeof(uint32_t); /* not __stack_chk_fail */
    if (!is_allocator(target, inner, deliberate ? CALL_DEPTH : 0) &&
        !(deliberate && is_allocator(target, outer, CALL_DEPTH)))
        return;

    /* A wild pointer that is passed in, or a stack that has run out, says nothing of the heap. */
    uint64_t block = first_argument(target, inner.address, *frame->registers);
    bool is_misaligned = block % UNIT != 0 && target_mapping_at(target, block);
    if (!block)
        block = first_argument(target, outer.address, *frame->registers);
    if (!deliberate && (!may_have_been_block(target, block) ||
                        fault_address - frame->sp + AREA_SIZE < 2 * (uint64_t)AREA_SIZE))
        return;
    struct heap *heap = &report->heap;
    heap->allocator = "musl";
    heap->allocator_type = ALLOCATOR_LIBC;
    heap->faulted = true;
    heap->check_failed = deliberate;
    if (is_misaligned)
        heap->damage = HEAP_INVALID_FREE;
    else
        check_block(target, block, heap);
}
