/* Reads what the guard of `run --guard-heap` knows of the block at which a process failed. */
#include "capture/state.h"
#include "guard/ledger.h"
#include "symbols/naming/naming.h"
#include "unwind/step.h"

enum { MOST_FRAMES = 16 };

#define IN_LEDGER(member) (GUARD_BASE + offsetof(struct guard_ledger, member))

static uint64_t slot_address_at(struct target *target, uint64_t address)
{
    uint64_t grain = (address - GUARD_POOL) / GUARD_GRAIN;
    uint32_t index = guard_pool_holds(address)
                         ? target_u32(target, IN_LEDGER(slot_of_grain) + grain * sizeof index)
                         : 0;
    return index ? IN_LEDGER(slots) + index * sizeof(struct guard_slot) : 0;
}

/* Unwinds the copy of a stack's top that lies at `copy`, as if the thread had run there. */
static void unwind_trace(struct capture *capture, const struct guard_trace *trace, uint64_t copy,
                         struct thread *thread)
{
    struct target *target = capture->target;
    struct registers registers = registers_make(target->cpu, trace->pc, copy, trace->fp);
    while (thread->frames.count < MOST_FRAMES &&
           registers_sp(&registers) - copy <= MIN(trace->size, GUARD_TRACE_SIZE)) {
        struct native_frame frame = {.pc = registers_pc(&registers), .found_by = FOUND_BY_CFI};
        if (!target_is_code(target, frame.pc))
            return;
        frame.module = walk_find_module(capture, frame.pc - 1);
        *report_add_frame(capture->report, thread) = frame_from_native(capture, &frame);

        uint64_t fp = registers_fp(&registers);
        if (fp - trace->sp < GUARD_TRACE_SIZE)
            registers_set(&registers, target->cpu->fp, copy + (fp - trace->sp));
        else if (fp - copy >= GUARD_TRACE_SIZE)
            registers.known &= ~(UINT64_C(1) << target->cpu->fp); /* that stack has moved on */
        if (unwind_step(target, frame.pc - 1, &registers) != UNWIND_STEPPED)
            return;
    }
}

static struct heap_call read_call(struct capture *capture, const struct guard_trace *trace,
                                  uint64_t address)
{
    struct thread thread = {0};
    unwind_trace(capture, trace, address + offsetof(struct guard_trace, stack), &thread);

    /* Frames are named a report at a time, so these get one that borrows the process. */
    struct report *report = capture->report;
    struct report borrowed = {
        .process = report->process, .modules = report->modules, .threads = {&thread, 1}};
    symbols_name_frames(&borrowed, capture->target->files, capture->options.full);
    arena_adopt(&report->arena, &borrowed.arena);
    return (struct heap_call){trace->thread, thread.frames};
}

static enum heap_damage classify(const struct guard_slot *slot, uint64_t finding, uint64_t address,
                                 enum access access)
{
    if (finding == GUARD_DOUBLE_FREE)
        return HEAP_DOUBLE_FREE;
    if (finding == GUARD_INVALID_FREE)
        return HEAP_INVALID_FREE;
    if (!slot->live)
        return access == ACCESS_WRITE ? HEAP_WRITE_AFTER_FREE : HEAP_READ_AFTER_FREE;
    return address < slot->address ? HEAP_UNDERRUN : HEAP_OVERRUN;
}

bool guarded_record(struct capture *capture)
{
    struct target *target = capture->target;
    struct report *report = capture->report;
    if (target_u64(target, IN_LEDGER(magic)) != GUARD_MAGIC)
        return false;

    struct heap *heap = &report->heap;
    heap->allocator = "guard";
    heap->allocator_type = ALLOCATOR_GUARD;
    heap->blocks_checked = KNOWN(target_u64(target, IN_LEDGER(guarded)));
    heap->blocks_skipped = KNOWN(target_u64(target, IN_LEDGER(passed_over)));

    uint64_t finding = target_u64(target, IN_LEDGER(finding));
    uint64_t address =
        finding ? target_u64(target, IN_LEDGER(address)) : report->signal.address.value;
    uint64_t slot_address = slot_address_at(target, address);
    struct guard_slot slot;
    if (!slot_address || !target_read(target, slot_address, &slot, sizeof slot))
        return false;

    heap->damage = classify(&slot, finding, address, report->fault.access);
    heap->address = KNOWN(address);
    heap->block.address = KNOWN(slot.address);
    heap->block.size = KNOWN(slot.size);
    heap->block.allocated =
        read_call(capture, &slot.allocated, slot_address + offsetof(struct guard_slot, allocated));
    if (!slot.live)
        heap->block.freed =
            read_call(capture, &slot.freed, slot_address + offsetof(struct guard_slot, freed));
    return true;
}
