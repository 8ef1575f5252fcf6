#include "unwind/expression.h"

#include <dwarf.h>

enum { DEPTH_LIMIT = 16, WORD_BITS = 64 };

struct machine {
    struct target *target;
    const struct registers *registers;
    uint64_t cfa;
    uint64_t stack[DEPTH_LIMIT];
    size_t depth;
    bool failed;
};

static void push(struct machine *machine, uint64_t value)
{
    machine->failed |= machine->depth == DEPTH_LIMIT;
    if (!machine->failed)
        machine->stack[machine->depth++] = value;
}

static uint64_t pop(struct machine *machine)
{
    machine->failed |= machine->depth == 0;
    return machine->failed ? 0 : machine->stack[--machine->depth];
}

static void push_register(struct machine *machine, uint64_t number, uint64_t offset)
{
    int bounded = (int)MIN(number, REGISTER_LIMIT);
    machine->failed |= !registers_have(machine->registers, bounded);
    push(machine, registers_get(machine->registers, bounded) + offset);
}

static void dereference(struct machine *machine)
{
    uint64_t value = 0;
    machine->failed |= !target_read(machine->target, pop(machine), &value, sizeof value);
    push(machine, value);
}

static void combine(struct machine *machine, unsigned operation)
{
    uint64_t right = pop(machine), left = pop(machine);
    switch (operation) {
    case DW_OP_plus:
        push(machine, left + right);
        break;
    case DW_OP_minus:
        push(machine, left - right);
        break;
    case DW_OP_mul:
        push(machine, left * right);
        break;
    case DW_OP_and:
        push(machine, left & right);
        break;
    case DW_OP_or:
        push(machine, left | right);
        break;
    case DW_OP_shl:
        push(machine, right < WORD_BITS ? left << right : 0);
        break;
    case DW_OP_ge:
        push(machine, (int64_t)left >= (int64_t)right);
        break;
    default:
        machine->failed = true;
    }
}

/* The operations that compilers, linkers' PLT entries and hand-written assembly use in CFI. */
static void execute(struct machine *machine, const Dwarf_Op *operation)
{
    switch (operation->atom) {
    case DW_OP_call_frame_cfa:
        push(machine, machine->cfa);
        break;
    case DW_OP_lit0 ... DW_OP_lit31:
        push(machine, operation->atom - DW_OP_lit0);
        break;
    case DW_OP_const1u ... DW_OP_consts:
        push(machine, operation->number);
        break;
    case DW_OP_breg0 ... DW_OP_breg31:
        push_register(machine, operation->atom - DW_OP_breg0, operation->number);
        break;
    case DW_OP_bregx:
        push_register(machine, operation->number, operation->number2);
        break;
    case DW_OP_regx:
        push_register(machine, operation->number, 0);
        break;
    case DW_OP_plus_uconst:
        push(machine, pop(machine) + operation->number);
        break;
    case DW_OP_deref:
        dereference(machine);
        break;
    case DW_OP_drop:
        pop(machine);
        break;
    case DW_OP_stack_value:
    case DW_OP_nop:
        break;
    default:
        combine(machine, operation->atom);
    }
}

bool expression_evaluate(struct target *target, const Dwarf_Op *operations, size_t count,
                         const struct registers *registers, uint64_t cfa, uint64_t *result)
{
    struct machine machine = {.target = target, .registers = registers, .cfa = cfa};
    for (size_t i = 0; i < count && !machine.failed; i++)
        execute(&machine, &operations[i]);
    *result = pop(&machine);
    return !machine.failed;
}

bool expression_read(struct target *target, const Dwarf_Op *operations, size_t count,
                     const struct registers *registers, uint64_t cfa, uint64_t *value)
{
    if (!expression_evaluate(target, operations, count, registers, cfa, value))
        return false;
    unsigned last = operations[count - 1].atom;
    return last == DW_OP_stack_value || last == DW_OP_regx ||
           target_read(target, *value, value, sizeof *value);
}
