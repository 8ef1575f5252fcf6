#include "runtimes/dotnet/unwind.h"

#include "base/cursor.h"
#include "cpu/x86_64.h"

const struct cpu *const clr_cpu = &cpu_x86_64;

enum { WORD = sizeof(uint64_t), EPILOGUE_LIMIT = 24, SLOT_LIMIT = 255 };

enum operation {
    PUSH_REGISTER = 0,
    ALLOCATE_LARGE = 1,
    ALLOCATE_SMALL = 2,
    SET_FRAME_POINTER = 3,
    SAVE_REGISTER = 4,
    SAVE_REGISTER_FAR = 5,
    SAVE_VECTOR = 8,
    SAVE_VECTOR_FAR = 9,
    SET_FRAME_POINTER_FAR = 11, /* .NET's own */
};

enum { REX_B = 0x41, POP = 0x58, RETURN = 0xc3, JUMP = 0xe9, INDIRECT = 0xff, REX_W = 0x48 };

/* By their numbers in instructions. */
static const uint8_t register_numbers[] = {
    X86_64_RAX, X86_64_RCX, X86_64_RDX, X86_64_RBX, X86_64_RSP, X86_64_RBP, X86_64_RSI, X86_64_RDI,
    X86_64_R8,  X86_64_R9,  X86_64_R10, X86_64_R11, X86_64_R12, X86_64_R13, X86_64_R14, X86_64_R15,
};

static void pop(struct target *target, struct registers *registers, int number)
{
    uint64_t sp = registers_sp(registers);
    registers_set(registers, number, target_u64(target, sp));
    registers_set(registers, X86_64_RSP, sp + WORD);
}

/* A return, or a tail call: a jump out of the function, or an indirect one with a REX prefix. */
static bool leaves(struct cursor bytes, uint64_t pc, const struct clr_code *code, bool popped)
{
    unsigned first = cursor_u8(&bytes);
    if (first == JUMP) {
        int32_t distance = (int32_t)cursor_u32(&bytes);
        uint64_t destination = pc + bytes.position + (uint64_t)distance - code->base;
        return destination < code->function.start || destination >= code->function.end;
    }
    bool prefixed = (first & ~1u) == REX_W;
    if (prefixed)
        first = cursor_u8(&bytes);
    bool jumps = first == INDIRECT && (cursor_u8(&bytes) >> 3 & 7) == 4;
    return first == RETURN || (jumps && (prefixed || popped));
}

/* No rule describes an epilogue: the pops that are left of one are carried out. */
static bool finish_epilogue(struct target *target, const struct clr_code *code,
                            struct registers *registers)
{
    uint8_t window[EPILOGUE_LIMIT];
    uint64_t pc = registers_pc(registers);
    if (!target_read(target, pc, window, sizeof window))
        return false;
    struct registers after = *registers;
    for (struct cursor bytes = cursor_over(window, sizeof window);;) {
        struct cursor instruction = bytes;
        unsigned opcode = cursor_u8(&bytes), high = opcode == REX_B ? 8 : 0;
        if (high)
            opcode = cursor_u8(&bytes);
        if ((opcode & ~7u) != POP) {
            if (!leaves(instruction, pc, code, instruction.position > 0))
                return false;
            *registers = after;
            return true;
        }
        pop(target, &after, register_numbers[high + (opcode & 7)]);
    }
}

/* Some operations have an operand in the next one or two slots. */
static uint64_t take_operand(struct cursor *slots, enum operation operation, unsigned detail)
{
    switch (operation) {
    case ALLOCATE_SMALL:
        return (uint64_t)(detail + 1) * WORD;
    case ALLOCATE_LARGE:
        return detail ? cursor_u32(slots) : (uint64_t)cursor_u16(slots) * WORD;
    case SAVE_REGISTER:
    case SAVE_VECTOR:
        return (uint64_t)cursor_u16(slots) * WORD;
    case SAVE_REGISTER_FAR:
    case SAVE_VECTOR_FAR:
    case SET_FRAME_POINTER_FAR:
        return cursor_u32(slots);
    default:
        return 0;
    }
}

/* The slots describe the prologue's instructions, last first, each with the offset of its end. */
static bool undo_prologue(struct target *target, const struct clr_code *code,
                          struct registers *registers)
{
    struct {
        uint8_t version, prologue_size, slot_count, frame_register;
    } header;
    uint16_t storage[SLOT_LIMIT];
    uint64_t info = code->base + code->function.unwind_info;
    if (!target_read(target, info, &header, sizeof header) ||
        !target_read(target, info + sizeof header, storage, header.slot_count * sizeof *storage))
        return false;

    uint64_t reached = registers_pc(registers) - code->base - code->function.start;
    struct cursor slots = cursor_over(storage, header.slot_count * sizeof *storage);
    while (cursor_remaining(&slots)) {
        unsigned end = cursor_u8(&slots), packed = cursor_u8(&slots), detail = packed >> 4;
        enum operation operation = packed & 15;
        uint64_t operand = take_operand(&slots, operation, detail), sp = registers_sp(registers);
        uint64_t frame = registers_get(registers, register_numbers[header.frame_register & 15]);
        if (end > reached)
            continue;
        if (operation == PUSH_REGISTER)
            pop(target, registers, register_numbers[detail]);
        else if (operation == ALLOCATE_SMALL || operation == ALLOCATE_LARGE)
            registers_set(registers, X86_64_RSP, sp + operand);
        else if (operation == SET_FRAME_POINTER)
            registers_set(registers, X86_64_RSP, frame - (header.frame_register & 0xf0));
        else if (operation == SET_FRAME_POINTER_FAR)
            registers_set(registers, X86_64_RSP, frame - operand * 16);
        else if (operation == SAVE_REGISTER || operation == SAVE_REGISTER_FAR)
            registers_set(registers, register_numbers[detail], target_u64(target, sp + operand));
    }
    return !slots.failed;
}

bool clr_unwind(struct target *target, const struct clr_code *code, bool interrupted,
                struct registers *registers)
{
    struct registers caller = *registers;
    if (!(interrupted && finish_epilogue(target, code, &caller)) &&
        !undo_prologue(target, code, &caller))
        return false;
    caller.known &= clr_cpu->callee_saved | UINT64_C(1) << X86_64_RSP;
    pop(target, &caller, X86_64_RIP);
    if (registers_pc(&caller) == 0)
        return false;
    *registers = caller;
    return true;
}
