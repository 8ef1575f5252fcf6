#include "unwind/instructions.h"

#include "base/debug.h"
#include "target/callee.h"
#include "target/references.h"
#include "unwind/emulation.h"
#include "unwind/guess.h"

#include <inttypes.h>

enum {
    WORD = sizeof(uint64_t),
    STACK_ALIGNMENT = 16, /* at a call */
    LARGEST_FRAME = 32 * KIB,
    MOST_ENTRIES = 16, /* that are tried in vain */
    NEIGHBOURHOOD = 2 * KIB,
};

/* The caller's registers, in terms of the frame's. */
struct layout {
    struct term registers[REGISTER_LIMIT];
};

/* The frame that is to be stepped over, and what has been found of its caller. */
struct step {
    struct target *target;
    const struct registers *frame;
    bool interrupted;
    struct layout layout;
    struct registers caller;
};

static struct registers apply_layout(struct target *target, const struct layout *layout,
                                     const struct registers *frame)
{
    struct registers caller = {.cpu = frame->cpu};
    for (int number = 0; number < frame->cpu->register_count; number++) {
        struct term term = layout->registers[number];
        if (term.kind == TERM_UNKNOWN || !registers_have(frame, term.base))
            continue;
        uint64_t value = frame->values[term.base] + (uint64_t)term.offset;
        if (term.kind == TERM_SUM || target_read(target, value, &value, sizeof value))
            registers_set(&caller, number, value);
    }
    caller.values[frame->cpu->pc] = target_code_address(target, registers_pc(&caller));
    return caller;
}

static bool layout_fits(struct step *step)
{
    const struct cpu *cpu = step->target->cpu;
    step->caller = apply_layout(step->target, &step->layout, step->frame);
    step->caller.known &= cpu->callee_saved | register_bit(cpu->sp) | register_bit(cpu->pc);
    uint64_t sp = registers_sp(step->frame), caller_sp = registers_sp(&step->caller);
    return (caller_sp > sp || (caller_sp == sp && step->interrupted)) &&
           guess_is_return_address(step->target, registers_pc(&step->caller), 0);
}

/*
 * After a call that never returns, a path runs on into the next function, and to its return. That
 * one's frame would begin where this one's ends, so its caller's stack would be out of alignment;
 * or, with a link register, its return address would be unknown.
 */
static bool step_by_return(struct step *step)
{
    const struct cpu *cpu = step->target->cpu;
    AUTO_EMULATION struct emulation run = {step->target,
                                           path_from_anything(cpu, registers_pc(step->frame))};
    run.path.has_called = !step->interrupted;
    if (run.path.has_called && cpu->link >= 0)
        run.path.registers[cpu->link] = (struct term){0};
    while (emulation_next(&run)) {
        if (!run.effect.returns)
            continue;
        memcpy(step->layout.registers, run.path.registers, sizeof run.path.registers);
        step->layout.registers[cpu->pc] = emulation_return_address(&run);
        step->layout.registers[cpu->sp] = emulation_sp_after_return(&run);
        if (layout_fits(step) &&
            (!run.path.has_called || registers_sp(&step->caller) % STACK_ALIGNMENT == 0))
            return true;
    }
    return false;
}

static bool is_sum_of(struct term term, int number)
{
    return term.kind == TERM_SUM && term.base == number;
}

/* Where a path has put what a register held at its start, given the same of the stack pointer. */
static struct term find_kept(const struct cpu *cpu, const struct path *path, struct term first_sp,
                             int number)
{
    struct term first = {TERM_SUM, number, 0};
    for (const struct store *store = path->stores; store < path->stores + path->store_count;
         store++)
        if (term_equals(store->value, first) && is_sum_of(store->address, cpu->sp))
            return (struct term){TERM_LOADED, first_sp.base,
                                 first_sp.offset + store->address.offset};
    if (term_equals(path->registers[number], first))
        return first;
    for (int holder = 0; holder < cpu->register_count; holder++)
        if (is_sum_of(path->registers[holder], number))
            return (struct term){TERM_SUM, holder, -path->registers[holder].offset};
    return (struct term){0};
}

/* Turns a path from a function's entry around. A frame whose size varies hangs from `fp`. */
static bool layout_from_entry(const struct cpu *cpu, const struct path *path, struct layout *layout)
{
    int base = is_sum_of(path->registers[cpu->sp], cpu->sp) ? cpu->sp : cpu->fp;
    if (!is_sum_of(path->registers[base], cpu->sp))
        return false;
    struct term sp = {TERM_SUM, base, -path->registers[base].offset};
    for (int number = 0; number < cpu->register_count; number++)
        layout->registers[number] = find_kept(cpu, path, sp, number);
    if (cpu->link < 0) {
        layout->registers[cpu->pc] = (struct term){TERM_LOADED, base, sp.offset};
        sp.offset += WORD;
    } else {
        layout->registers[cpu->pc] = layout->registers[cpu->link];
    }
    layout->registers[cpu->sp] = sp;
    return true;
}

/* Moves on to the next path that has come to `pc`, or to the call that returns there. */
static bool next_arrival(struct emulation *run, uint64_t pc, bool interrupted)
{
    while (emulation_next(run))
        if (interrupted ? run->path.pc == pc
                        : run->effect.flow == FLOW_CALL && run->path.pc + run->effect.length == pc)
            return true;
    return false;
}

/* `return_address` is the one that must come of it, or 0 if any will do. */
static bool step_from_entry(struct step *step, uint64_t entry, uint64_t return_address)
{
    const struct cpu *cpu = step->target->cpu;
    AUTO_EMULATION struct emulation run = {step->target, path_from_anything(cpu, entry)};
    while (next_arrival(&run, registers_pc(step->frame), step->interrupted)) {
        struct path path = run.path;
        if (!step->interrupted && cpu->link >= 0)
            path.registers[cpu->link] = (struct term){0};
        if (layout_from_entry(cpu, &path, &step->layout) && layout_fits(step) &&
            (!return_address || registers_pc(&step->caller) == return_address))
            return true;
    }
    return false;
}

/* A cold part has a symbol of its own, but runs in the frame of the function that it was cut from.
 */
static bool step_by_symbol(struct step *step)
{
    struct symbol function;
    uint64_t address = registers_pc(step->frame) - !step->interrupted;
    return target_symbol_covering(step->target, address, &function) && function.size > 0 &&
           !string_contains(function.name, ".cold") && step_from_entry(step, function.address, 0);
}

static bool step_by_call(struct step *step, uint64_t word, bool in_other_module, unsigned *tried)
{
    uint64_t return_address = target_code_address(step->target, word);
    uint64_t entry = target_is_code(step->target, return_address)
                         ? callee_before(step->target, return_address).address
                         : 0;
    bool is_elsewhere = target_module_at(step->target, entry) !=
                        target_module_at(step->target, registers_pc(step->frame));
    if (!entry || is_elsewhere != in_other_module)
        return false;
    ++*tried;
    return step_from_entry(step, entry, return_address);
}

/* Any return address on the stack names a function. It is this one if its frame ends just there. */
static bool search_callers(struct step *step, bool in_other_module)
{
    unsigned tried = 0;
    uint64_t link = registers_get(step->frame, step->target->cpu->link);
    if (step->interrupted && step_by_call(step, link, in_other_module, &tried))
        return true;
    uint64_t sp = registers_sp(step->frame);
    for (uint64_t slot = sp; slot - sp < LARGEST_FRAME && tried < MOST_ENTRIES; slot += WORD)
        if (step_by_call(step, target_u64(step->target, slot), in_other_module, &tried))
            return true;
    return false;
}

static bool step_by_caller(struct step *step)
{
    return search_callers(step, false);
}

/* The function that was called is another module's, and has ended with a jump to this one. */
static bool step_by_tail_call(struct step *step)
{
    return search_callers(step, true);
}

static int compare_descending(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)right, *(const uint64_t *)left);
}

/* A static function that is called through a pointer has its address taken by a neighbour. */
static bool step_by_neighbour(struct step *step)
{
    uint64_t pc = registers_pc(step->frame);
    AUTO_VECTOR address_list named =
        target_references_before(step->target, pc + NEIGHBOURHOOD, 2 * (uint64_t)NEIGHBOURHOOD);
    vector_sort(&named, compare_descending);
    unsigned tried = 0;
    vector_for_each (entry, &named)
        if (pc - *entry < NEIGHBOURHOOD && tried++ < MOST_ENTRIES &&
            step_from_entry(step, *entry, 0) &&
            registers_sp(&step->caller) % STACK_ALIGNMENT == 0 &&
            guess_is_return_address(step->target, registers_pc(&step->caller), pc))
            return true;
    return false;
}

static bool find_layout(struct step *step)
{
    static const struct {
        bool (*find)(struct step *);
        const char *description;
    } ways[] = {
        {step_by_symbol, "from its symbol on"},
        {step_by_return, "up to its return"},
        {step_by_caller, "from its caller's call on"},
        {step_by_neighbour, "from an address that is taken nearby"},
        {step_by_tail_call, "from another module's tail call on"},
    };
    array_for_each (way, ways) {
        if (way->find(step)) {
            debug("unwind", "%#" PRIx64 " has no CFI: its code was followed %s",
                  registers_pc(step->frame), way->description);
            return true;
        }
    }
    return false;
}

/* Threads and recursion come back to few addresses, so each one's layout is kept, or its lack. */
bool instructions_step(struct target *target, bool interrupted, struct registers *registers)
{
    struct step step = {target, registers, interrupted};
    bool is_new;
    struct map_entry *known =
        map_insert(&target->frame_layouts, registers_pc(registers) << 1 | interrupted, &is_new);
    if (is_new && find_layout(&step))
        known->pointer =
            memcpy(arena_new(&target->arena, struct layout), &step.layout, sizeof step.layout);
    if (!known->pointer)
        return false;
    step.layout = *(const struct layout *)known->pointer;
    if (!layout_fits(&step))
        return false;
    *registers = step.caller;
    return true;
}

bool instructions_rewind(struct target *target, uint64_t entry, struct registers *registers)
{
    struct layout layout = {0};
    AUTO_EMULATION struct emulation run = {target, path_from_anything(target->cpu, entry)};
    while (emulation_next(&run)) {
        if (run.path.pc == registers_pc(registers) &&
            layout_from_entry(target->cpu, &run.path, &layout)) {
            *registers = apply_layout(target, &layout, registers);
            return true;
        }
        if (run.effect.flow == FLOW_CALL)
            emulation_enter(&run, callee_of(target, &run.effect.destination).address);
    }
    return false;
}
