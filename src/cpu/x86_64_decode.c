/* What an x86-64 instruction accesses, given the registers that it ran with. */
#include "base/cstring.h"
#include "cpu/decode.h"
#include "cpu/x86_64.h"

#include <stdio.h>
#include <string.h>

enum { STACK_SLOT = 8, WIDEST_ACCESS = 64 };

/* By DWARF number: each register, and its parts. */
static const x86_reg capstone_registers[][5] = {
    {X86_REG_RAX, X86_REG_EAX, X86_REG_AX, X86_REG_AL, X86_REG_AH},
    {X86_REG_RDX, X86_REG_EDX, X86_REG_DX, X86_REG_DL, X86_REG_DH},
    {X86_REG_RCX, X86_REG_ECX, X86_REG_CX, X86_REG_CL, X86_REG_CH},
    {X86_REG_RBX, X86_REG_EBX, X86_REG_BX, X86_REG_BL, X86_REG_BH},
    {X86_REG_RSI, X86_REG_ESI, X86_REG_SI, X86_REG_SIL},
    {X86_REG_RDI, X86_REG_EDI, X86_REG_DI, X86_REG_DIL},
    {X86_REG_RBP, X86_REG_EBP, X86_REG_BP, X86_REG_BPL},
    {X86_REG_RSP, X86_REG_ESP, X86_REG_SP, X86_REG_SPL},
    {X86_REG_R8, X86_REG_R8D, X86_REG_R8W, X86_REG_R8B},
    {X86_REG_R9, X86_REG_R9D, X86_REG_R9W, X86_REG_R9B},
    {X86_REG_R10, X86_REG_R10D, X86_REG_R10W, X86_REG_R10B},
    {X86_REG_R11, X86_REG_R11D, X86_REG_R11W, X86_REG_R11B},
    {X86_REG_R12, X86_REG_R12D, X86_REG_R12W, X86_REG_R12B},
    {X86_REG_R13, X86_REG_R13D, X86_REG_R13W, X86_REG_R13B},
    {X86_REG_R14, X86_REG_R14D, X86_REG_R14W, X86_REG_R14B},
    {X86_REG_R15, X86_REG_R15D, X86_REG_R15W, X86_REG_R15B},
    {X86_REG_RIP, X86_REG_EIP},
};

const uint8_t x86_64_encoded_registers[] = {
    X86_64_RAX, X86_64_RCX, X86_64_RDX, X86_64_RBX, X86_64_RSP, X86_64_RBP, X86_64_RSI, X86_64_RDI,
    X86_64_R8,  X86_64_R9,  X86_64_R10, X86_64_R11, X86_64_R12, X86_64_R13, X86_64_R14, X86_64_R15,
};

int x86_64_register_number(unsigned name)
{
    for (size_t number = 0; name != X86_REG_INVALID && number < COUNT_OF(capstone_registers);
         number++)
        array_for_each (part, capstone_registers[number])
            if (*part == name)
                return (int)number;
    return -1;
}

static struct number operand_value(const cs_x86_op *operand, const struct registers *registers)
{
    int number = x86_64_register_number(operand->reg);
    uint64_t value = registers_get(registers, number);
    return (struct number){registers_have(registers, number) && operand->size >= sizeof(uint32_t),
                           operand->size == sizeof value ? value : (uint32_t)value};
}

static enum instruction_kind instruction_kind(unsigned id)
{
    switch (id) {
    case X86_INS_CALL:
        return INSTRUCTION_CALL;
    case X86_INS_JMP:
        return INSTRUCTION_JUMP;
    case X86_INS_RET:
        return INSTRUCTION_RETURN;
    case X86_INS_DIV:
    case X86_INS_IDIV:
        return INSTRUCTION_DIVIDE;
    default:
        return INSTRUCTION_OTHER;
    }
}

/* Capstone 4 marks many stores as reads, so the operand's place decides, or else the name. */
enum access x86_64_operand_access(const cs_insn *decoded, const cs_x86_op *operand)
{
    static const unsigned readers[] = {
        X86_INS_CMP,   X86_INS_TEST,  X86_INS_BT,    X86_INS_CMPSB,
        X86_INS_CMPSW, X86_INS_CMPSD, X86_INS_CMPSQ, X86_INS_FRSTOR,
    };
    const cs_x86 *detail = &decoded->detail->x86;
    if (decoded->id == X86_INS_LEA || decoded->id == X86_INS_NOP)
        return ACCESS_UNKNOWN;
    if (operand != detail->operands)
        return ACCESS_READ;
    array_for_each (reader, readers)
        if (decoded->id == *reader)
            return ACCESS_READ;
    bool stores = detail->op_count > 1 || (operand->access & CS_AC_WRITE) ||
                  string_starts_with_any(decoded->mnemonic, "fst", "fist", "fnst", "set", "pop") ||
                  string_contains_any(decoded->mnemonic, "stmxcsr", "cmpxchg");
    return stores ? ACCESS_WRITE : ACCESS_READ;
}

static void use_memory_operand(const cs_insn *decoded, const cs_x86_op *operand,
                               const struct registers *registers, struct instruction *instruction)
{
    const x86_op_mem *memory = &operand->mem;
    int base = x86_64_register_number(memory->base), index = x86_64_register_number(memory->index);
    bool thread_local = memory->segment == X86_REG_FS || memory->segment == X86_REG_GS;
    instruction->access = x86_64_operand_access(decoded, operand);
    instruction->size = operand->size;
    instruction->has_address =
        !thread_local && (memory->base == X86_REG_INVALID || registers_have(registers, base)) &&
        (memory->index == X86_REG_INVALID || registers_have(registers, index));
    instruction->address = registers_get(registers, base) + (uint64_t)memory->disp +
                           registers_get(registers, index) * (uint64_t)memory->scale +
                           (base == X86_64_RIP ? decoded->size : 0);
    instruction->base_register = thread_local || base == X86_64_RIP ? -1 : base;
}

static void use_register(const struct registers *registers, int number, int64_t offset,
                         enum access access, struct instruction *instruction)
{
    instruction->access = access;
    instruction->size = access == ACCESS_EXECUTE ? 0 : STACK_SLOT;
    instruction->base_register = number;
    instruction->has_address = registers_have(registers, number);
    instruction->address = registers_get(registers, number) + (uint64_t)offset;
}

static bool is_canonical(uint64_t address)
{
    enum { UNUSED_BITS = 16 };
    return (uint64_t)((int64_t)(address << UNUSED_BITS) >> UNUSED_BITS) == address;
}

/* The system reports the first byte that failed, or 0 for an address that is not canonical. */
static bool explains(const struct instruction *instruction, uint64_t reported)
{
    return instruction->has_address && (reported - instruction->address < WIDEST_ACCESS ||
                                        (reported == 0 && !is_canonical(instruction->address)));
}

static void use_operands(const cs_insn *decoded, const struct registers *registers,
                         uint64_t reported, struct instruction *instruction)
{
    const cs_x86 *detail = &decoded->detail->x86;
    bool branches = instruction->kind == INSTRUCTION_CALL || instruction->kind == INSTRUCTION_JUMP;
    for (const cs_x86_op *op = detail->operands;
         op < detail->operands + detail->op_count && !explains(instruction, reported); op++) {
        if (op->type == X86_OP_MEM) {
            use_memory_operand(decoded, op, registers, instruction);
        } else if (instruction->kind == INSTRUCTION_DIVIDE) {
            instruction->divisor = operand_value(op, registers);
        } else if (branches && op->type == X86_OP_REG) {
            use_register(registers, x86_64_register_number(op->reg), 0, ACCESS_EXECUTE,
                         instruction);
        } else if (branches && op->type == X86_OP_IMM) {
            instruction->access = ACCESS_EXECUTE;
            instruction->has_address = true;
            instruction->address = (uint64_t)op->imm;
        }
    }
}

/* These instructions use the stack without naming it. */
static void use_stack(const cs_insn *decoded, const struct registers *registers, uint64_t reported,
                      struct instruction *instruction)
{
    bool pushes = decoded->id == X86_INS_PUSH || decoded->id == X86_INS_CALL;
    if (pushes && reported != 0 && reported == registers_sp(registers) - STACK_SLOT)
        use_register(registers, X86_64_RSP, -STACK_SLOT, ACCESS_WRITE, instruction);
    else if ((decoded->id == X86_INS_POP && !explains(instruction, reported)) ||
             (decoded->id == X86_INS_RET && reported != 0))
        use_register(registers, X86_64_RSP, 0, ACCESS_READ, instruction);
    else if (decoded->id == X86_INS_LEAVE)
        use_register(registers, X86_64_RBP, 0, ACCESS_READ, instruction);
    else if (decoded->id == X86_INS_RET)
        instruction->access = ACCESS_EXECUTE;
}

/* glibc's string functions begin with these, and are where null and wild pointers often fault. */
static bool decode_vector(const uint8_t *code, size_t size, const struct registers *registers,
                          uint64_t reported, struct instruction *instruction)
{
    struct x86_64_vector vector;
    if (!x86_64_read_vector(code, size, &vector) || !vector.is_evex || vector.base == NO_REGISTER)
        return false;
    use_register(registers, vector.base, 0, vector.stores ? ACCESS_WRITE : ACCESS_READ,
                 instruction);
    instruction->length = vector.length;
    instruction->size = 0;
    if (!vector.is_base_all && reported != 0)
        instruction->address = reported;
    snprintf(instruction->text, sizeof instruction->text, "an AVX-512 %s [%s%s]",
             vector.stores ? "store to" : "load from", cpu_x86_64.register_names[vector.base],
             vector.is_base_all ? "" : " + …");
    return true;
}

bool x86_64_decode(const uint8_t *code, size_t size, const struct registers *registers,
                   uint64_t reported, struct instruction *instruction)
{
    const cs_insn *decoded = decode_with_capstone(CS_ARCH_X86, CS_MODE_64, code, size,
                                                  registers_pc(registers), instruction);
    if (!decoded)
        return decode_vector(code, size, registers, reported, instruction);
    instruction->kind = instruction_kind(decoded->id);
    use_operands(decoded, registers, reported, instruction);
    use_stack(decoded, registers, reported, instruction);
    return true;
}
