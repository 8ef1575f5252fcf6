#include "unwind/expression.h"

#include <dwarf.h>

enum { DEPTH_LIMIT = 16, WORD_BITS = 64 };

struct machine {
    const struct expression_host *host;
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

static void dereference(struct machine *machine, uint64_t size)
{
    const struct expression_host *host = machine->host;
    uint64_t value = 0;
    machine->failed |=
        size > sizeof value || !host->read(host->context, pop(machine), &value, size);
    push(machine, value);
}

static void push_copy(struct machine *machine, size_t back)
{
    machine->failed |= back >= machine->depth;
    push(machine, machine->failed ? 0 : machine->stack[machine->depth - 1 - back]);
}

static void ask_host(struct machine *machine, const Dwarf_Op *operation)
{
    const struct expression_host *host = machine->host;
    uint64_t value = operation->atom == DW_OP_convert ? pop(machine) : 0;
    machine->failed |= !host->operand || !host->operand(host->context, operation, &value);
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
    case DW_OP_shr:
        push(machine, right < WORD_BITS ? left >> right : 0);
        break;
    case DW_OP_shra:
        push(machine, (uint64_t)((int64_t)left >> MIN(right, WORD_BITS - 1)));
        break;
    case DW_OP_xor:
        push(machine, left ^ right);
        break;
    case DW_OP_swap:
        push(machine, right);
        push(machine, left);
        break;
    case DW_OP_ge:
        push(machine, (int64_t)left >= (int64_t)right);
        break;
    default:
        machine->failed = true;
    }
}

/* The operations that compilers, linkers' PLT entries and hand-written assembly use in CFI,
 * and the usual ones of variables' locations. */
static void execute(struct machine *machine, const Dwarf_Op *operation)
{
    switch (operation->atom) {
    case DW_OP_call_frame_cfa:
        machine->failed |= !machine->cfa;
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
    case DW_OP_reg0 ... DW_OP_reg31:
        push_register(machine, operation->atom - DW_OP_reg0, 0);
        break;
    case DW_OP_regx:
        push_register(machine, operation->number, 0);
        break;
    case DW_OP_plus_uconst:
        push(machine, pop(machine) + operation->number);
        break;
    case DW_OP_deref:
        dereference(machine, sizeof(uint64_t));
        break;
    case DW_OP_deref_size:
        dereference(machine, operation->number);
        break;
    case DW_OP_dup:
    case DW_OP_over:
        push_copy(machine, operation->atom == DW_OP_over);
        break;
    case DW_OP_neg:
        push(machine, -pop(machine));
        break;
    case DW_OP_not:
        push(machine, ~pop(machine));
        break;
    case DW_OP_addr:
    case DW_OP_addrx:
    case DW_OP_GNU_addr_index:
    case DW_OP_fbreg:
    case DW_OP_convert:
    case DW_OP_GNU_parameter_ref:
    case DW_OP_entry_value:
    case DW_OP_GNU_entry_value:
        ask_host(machine, operation);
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

bool expression_evaluate_in(const struct expression_host *host, const Dwarf_Op *operations,
                            size_t count, const struct registers *registers, uint64_t cfa,
                            uint64_t *result)
{
    struct machine machine = {.host = host, .registers = registers, .cfa = cfa};
    for (size_t i = 0; i < count && !machine.failed; i++)
        execute(&machine, &operations[i]);
    *result = pop(&machine);
    return !machine.failed;
}

static bool read_target(void *target, uint64_t address, void *buffer, size_t size)
{
    return target_read(target, address, buffer, size);
}

bool expression_evaluate(struct target *target, const Dwarf_Op *operations, size_t count,
                         const struct registers *registers, uint64_t cfa, uint64_t *result)
{
    struct expression_host host = {target, .read = read_target};
    return expression_evaluate_in(&host, operations, count, registers, cfa, result);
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
