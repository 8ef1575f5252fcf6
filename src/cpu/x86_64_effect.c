/* What an x86-64 instruction does with control and with pointers. */
#include "base/cstring.h"
#include "cpu/decode.h"
#include "cpu/x86_64.h"

enum { POINTER_SIZE = 8 };

static struct operand memory_operand(const cs_insn *decoded, const cs_x86_op *source)
{
    const x86_op_mem *memory = &source->mem;
    if (memory->segment == X86_REG_FS || memory->segment == X86_REG_GS)
        return (struct operand){0};
    struct sum sum = {x86_64_register_number(memory->base), x86_64_register_number(memory->index),
                      (unsigned)memory->scale, memory->disp};
    if (sum.base == X86_64_RIP) {
        sum.base = NO_REGISTER;
        sum.offset += (int64_t)(decoded->address + decoded->size);
    }
    return (struct operand){OPERAND_MEMORY, sum, source->size};
}

static struct operand operand_of(const cs_insn *decoded, unsigned index)
{
    const cs_x86_op *source = &decoded->detail->x86.operands[index];
    if (index >= decoded->detail->x86.op_count)
        return (struct operand){0};
    if (source->type == X86_OP_IMM)
        return operand_at(NO_REGISTER, source->imm);
    if (source->type == X86_OP_MEM)
        return memory_operand(decoded, source);
    struct operand operand = operand_at(x86_64_register_number(source->reg), 0);
    operand.size = source->size;
    return operand.sum.base == NO_REGISTER ? (struct operand){0} : operand;
}

static enum flow flow_of(const cs_insn *decoded)
{
    /* Clang's traps are ud1, for which each release of Capstone has another name. */
    if (string_starts_with(decoded->mnemonic, "ud"))
        return FLOW_STOP;
    switch (decoded->id) {
    case X86_INS_CALL:
        return FLOW_CALL;
    case X86_INS_JMP:
        return FLOW_JUMP;
    case X86_INS_RET:
    case X86_INS_HLT:
    case X86_INS_INT3:
        return FLOW_STOP;
    case X86_INS_LOOP:
    case X86_INS_LOOPE:
    case X86_INS_LOOPNE:
        return FLOW_BRANCH;
    default:
        return decoded_is_in_group(decoded, CS_GRP_JUMP) ? FLOW_BRANCH : FLOW_NEXT;
    }
}

static struct operand added(struct operand to, struct operand from, int sign)
{
    if (to.kind != OPERAND_VALUE || from.kind != OPERAND_VALUE)
        return (struct operand){0};
    if (operand_is_constant(&from))
        return operand_at(to.sum.base, sign * from.sum.offset);
    to.sum.index = from.sum.base;
    return sign > 0 ? to : (struct operand){0};
}

/* What the first operand becomes, where that may be a pointer. */
static struct operand result_of(const cs_insn *decoded, struct operand to, struct operand from)
{
    /* Writing a register's lower half clears the rest. */
    bool whole =
        to.size == POINTER_SIZE || (to.size == sizeof(uint32_t) && to.kind == OPERAND_VALUE);
    if (whole && decoded->id == X86_INS_XOR && to.kind == OPERAND_VALUE &&
        from.kind == OPERAND_VALUE && from.sum.base == to.sum.base)
        return operand_at(NO_REGISTER, 0);
    bool moves = decoded->id == X86_INS_MOV || decoded->id == X86_INS_MOVABS;
    if (whole && moves && operand_is_constant(&from))
        return from;
    if (to.size != POINTER_SIZE)
        return (struct operand){0};
    if (decoded->id == X86_INS_LEA && from.kind == OPERAND_MEMORY)
        return (struct operand){OPERAND_VALUE, from.sum, POINTER_SIZE};
    if (decoded->id == X86_INS_ADD || decoded->id == X86_INS_SUB)
        return added(to, from, decoded->id == X86_INS_ADD ? 1 : -1);
    if (decoded->id == X86_INS_INC)
        return added(to, operand_at(NO_REGISTER, 1), 1);
    return moves ? from : (struct operand){0};
}

static struct operand slot_at(int base, int64_t offset)
{
    struct operand slot = operand_at(base, offset);
    slot.kind = OPERAND_MEMORY;
    return slot;
}

/* These instructions use the stack without naming it. */
static bool add_stack_flow(const cs_insn *decoded, struct operand first, struct effect *effect)
{
    struct operand sp = operand_at(X86_64_RSP, 0);
    switch (decoded->id) {
    case X86_INS_PUSH:
        effect_add_move(effect, slot_at(X86_64_RSP, -POINTER_SIZE), first);
        effect_add_move(effect, sp, operand_at(X86_64_RSP, -POINTER_SIZE));
        return true;
    case X86_INS_POP:
        effect_add_move(effect, sp, operand_at(X86_64_RSP, POINTER_SIZE));
        effect_add_move(effect, first, slot_at(X86_64_RSP, 0));
        return true;
    case X86_INS_LEAVE:
        effect_add_move(effect, sp, operand_at(X86_64_RBP, POINTER_SIZE));
        effect_add_move(effect, operand_at(X86_64_RBP, 0), slot_at(X86_64_RBP, 0));
        return true;
    default:
        return false;
    }
}

static void add_data_flow(const cs_insn *decoded, struct effect *effect)
{
    const cs_x86 *detail = &decoded->detail->x86;
    struct operand first = operand_of(decoded, 0), second = operand_of(decoded, 1);
    if (decoded->id == X86_INS_NOP || decoded->id == X86_INS_CMP || decoded->id == X86_INS_TEST)
        return;
    effect->spoiled = decoded_writes(decoded, x86_64_register_number);
    if (add_stack_flow(decoded, first, effect))
        return;
    /* Capstone 4 leaves these out. */
    if (decoded->id == X86_INS_CMPXCHG || decoded->id == X86_INS_SYSCALL)
        effect->spoiled |= register_bit(X86_64_RAX);
    if (decoded->id == X86_INS_SYSCALL)
        effect->spoiled |= register_bit(X86_64_RCX) | register_bit(X86_64_R11);
    bool writes_first = (detail->op_count > 1 || first.kind == OPERAND_MEMORY) &&
                        x86_64_operand_access(decoded, detail->operands) == ACCESS_WRITE;
    if (writes_first || decoded->id == X86_INS_INC || decoded->id == X86_INS_LEA)
        effect_add_move(effect, first, result_of(decoded, first, second));
}

/* Its displacement is not worked out, and what it stores is not followed. */
static bool skip_vector_instruction(const uint8_t *code, size_t size, struct effect *effect)
{
    struct x86_64_vector vector;
    if (!x86_64_read_vector(code, size, &vector))
        return false;
    effect->length = vector.length;
    effect->spoiled = vector.spoiled;
    if (vector.has_memory)
        effect->memory = slot_at(vector.base, 0);
    return true;
}

bool x86_64_decode_effect(const uint8_t *code, size_t size, uint64_t pc, struct effect *effect)
{
    struct instruction instruction;
    const cs_insn *decoded =
        decode_with_capstone(CS_ARCH_X86, CS_MODE_64, code, size, pc, &instruction);
    *effect = (struct effect){0};
    if (!decoded)
        return skip_vector_instruction(code, size, effect);

    /* Capstone 4 takes a byte too many for some of AVX-512 with a rounding mode. */
    struct x86_64_vector vector;
    bool is_evex = x86_64_read_vector(code, size, &vector) && vector.is_evex;
    effect->length = is_evex ? vector.length : decoded->size;
    effect->flow = flow_of(decoded);
    effect->returns = decoded->id == X86_INS_RET;
    effect->is_padding = decoded->id == X86_INS_NOP || decoded->id == X86_INS_INT3;
    for (unsigned i = 0; i < decoded->detail->x86.op_count; i++)
        if (decoded->detail->x86.operands[i].type == X86_OP_MEM)
            effect->memory = operand_of(decoded, i);
    if (effect->flow == FLOW_NEXT)
        add_data_flow(decoded, effect);
    else if (effect->flow != FLOW_STOP)
        effect->destination = operand_of(decoded, 0);
    return true;
}
