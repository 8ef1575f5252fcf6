/* What an AArch64 instruction does with control and with pointers. */
#include "base/cstring.h"
#include "cpu/aarch64.h"
#include "cpu/decode.h"

enum { POINTER_SIZE = 8, WIDEST_REGISTER = 16 };

static struct operand operand_of(const cs_arm64 *detail, unsigned index)
{
    const cs_arm64_op *source = &detail->operands[index];
    if (index >= detail->op_count)
        return (struct operand){0};
    unsigned shift = source->shift.type == ARM64_SFT_LSL ? source->shift.value : 0;
    if (source->type == ARM64_OP_IMM)
        return operand_at(NO_REGISTER, (int64_t)((uint64_t)source->imm << shift));
    if (source->type == ARM64_OP_MEM)
        return (struct operand){OPERAND_MEMORY,
                                {aarch64_register_number(source->mem.base),
                                 aarch64_register_number(source->mem.index), 1U << shift,
                                 source->mem.disp},
                                POINTER_SIZE};
    if (source->type == ARM64_OP_REG && source->reg == ARM64_REG_XZR)
        return operand_at(NO_REGISTER, 0);
    int number = source->type == ARM64_OP_REG ? aarch64_register_number(source->reg) : NO_REGISTER;
    if (number == NO_REGISTER)
        return (struct operand){0};
    struct operand operand = operand_at(number, 0);
    if (source->reg >= ARM64_REG_W0 && source->reg <= ARM64_REG_W30)
        operand.size = sizeof(uint32_t);
    return operand;
}

static enum flow flow_of(const cs_insn *decoded)
{
    arm64_cc condition = decoded->detail->arm64.cc;
    switch (decoded->id) {
    case ARM64_INS_BL:
    case ARM64_INS_BLR:
        return FLOW_CALL;
    case ARM64_INS_B:
        return condition == ARM64_CC_INVALID || condition == ARM64_CC_AL ? FLOW_JUMP : FLOW_BRANCH;
    case ARM64_INS_BR:
        return FLOW_JUMP;
    case ARM64_INS_CBZ:
    case ARM64_INS_CBNZ:
    case ARM64_INS_TBZ:
    case ARM64_INS_TBNZ:
        return FLOW_BRANCH;
    case ARM64_INS_RET:
    case ARM64_INS_BRK:
        return FLOW_STOP;
    default:
        return FLOW_NEXT;
    }
}

static struct operand whole(struct operand operand)
{
    return operand.size == POINTER_SIZE ? operand : (struct operand){0};
}

/* One or two registers, then the address, and after that an increment if it comes last. */
static void add_transfers(const cs_insn *decoded, unsigned count, struct effect *effect)
{
    const cs_arm64 *detail = &decoded->detail->arm64;
    bool loads = string_starts_with(decoded->mnemonic, "ld");
    bool plain = string_is_any(decoded->mnemonic, "ldr", "ldur", "ldp", "ldar", "str", "stur",
                               "stp", "stlr");
    struct operand memory = effect->memory;
    bool has_status = aarch64_stores_exclusively(decoded);
    if (has_status)
        effect->spoiled = register_bit(aarch64_register_number(detail->operands[0].reg));
    for (unsigned i = has_status ? 1 : 0; i < count; i++) {
        struct operand other = operand_of(detail, i);
        memory.size = aarch64_register_size(decoded) ?: WIDEST_REGISTER;
        if (loads)
            effect_add_move(effect, other, plain ? whole(memory) : (struct operand){0});
        else
            effect_add_move(effect, memory, plain ? whole(other) : (struct operand){0});
        memory.sum.offset += memory.size;
    }
    if (detail->writeback) {
        struct sum address = effect->memory.sum;
        struct operand increment = operand_of(detail, count + 1);
        struct operand next = operand_at(address.base, address.offset + increment.sum.offset);
        if (increment.kind == OPERAND_VALUE)
            next.sum.index = increment.sum.base;
        effect_add_move(effect, operand_at(address.base, 0), next);
    }
}

static struct operand result_of(const cs_insn *decoded)
{
    const cs_arm64 *detail = &decoded->detail->arm64;
    struct operand left = operand_of(detail, 1), right = operand_of(detail, 2);
    if (operand_of(detail, 0).size != POINTER_SIZE)
        return (struct operand){0};
    if (string_is_any(decoded->mnemonic, "mov", "movz", "adr", "adrp"))
        return left;
    bool adds = decoded->id == ARM64_INS_ADD;
    if ((adds || decoded->id == ARM64_INS_SUB) && operand_is_constant(&right))
        return operand_at(left.sum.base, adds ? right.sum.offset : -right.sum.offset);
    if (!adds || right.kind != OPERAND_VALUE)
        return (struct operand){0};
    left.sum.index = right.sum.base;
    /* An index that is extended or shifted is no pointer, and its value is not worked out. */
    left.sum.scale = right.size == POINTER_SIZE && !detail->operands[2].shift.value ? 1 : 0;
    return left;
}

static bool decode_atomic(const uint8_t *code, size_t size, struct effect *effect)
{
    struct aarch64_atomic atomic;
    if (!aarch64_read_atomic(code, size, &atomic))
        return false;
    *effect = (struct effect){
        .length = AARCH64_INSTRUCTION_SIZE,
        .spoiled = atomic.results,
        .memory = {OPERAND_MEMORY, operand_at(atomic.base, 0).sum, atomic.size},
    };
    effect_add_move(effect, effect->memory, (struct operand){0});
    return true;
}

bool aarch64_decode_effect(const uint8_t *code, size_t size, uint64_t pc, struct effect *effect)
{
    if (decode_atomic(code, size, effect))
        return true;
    struct instruction instruction;
    const cs_insn *decoded =
        decode_with_capstone(CS_ARCH_ARM64, CS_MODE_ARM, code, size, pc, &instruction);
    if (!decoded)
        return false;
    const cs_arm64 *detail = &decoded->detail->arm64;
    *effect = (struct effect){.length = decoded->size,
                              .flow = flow_of(decoded),
                              .is_padding = decoded->id == ARM64_INS_NOP,
                              .returns = decoded->id == ARM64_INS_RET};
    if (effect->flow != FLOW_NEXT) {
        effect->destination = operand_of(detail, MAX(detail->op_count, 1U) - 1);
        return true;
    }
    if (string_is_any(decoded->mnemonic, "cmp", "cmn", "tst", "ccmp", "ccmn", "prfm", "prfum"))
        return true;

    for (unsigned i = 0; i < detail->op_count; i++) {
        if (detail->operands[i].type == ARM64_OP_MEM) {
            effect->memory = operand_of(detail, i);
            add_transfers(decoded, i, effect);
            return true;
        }
    }
    effect->spoiled = decoded_writes(decoded, aarch64_register_number);
    effect_add_move(effect, operand_of(detail, 0), result_of(decoded));
    return true;
}
