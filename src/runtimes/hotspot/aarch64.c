#include "cpu/aarch64.h"
#include "runtimes/hotspot/port.h"

enum {
    STEP = AARCH64_INSTRUCTION_SIZE,
    LONGEST_PROLOGUE = 48 * STEP,
    LONGEST_EPILOGUE = 8 * STEP,
};

/* A call has the caller's sp in x13, or from JDK 20 in x19. A return has it in x20. */
static const struct carrier carriers[] = {
    {PC_AS_CALLED, AARCH64_X13},
    {PC_AS_CALLED, AARCH64_X19},
    {PC_AS_CALLED, AARCH64_X20},
};

static const uint32_t push_record = 0xa9bf7bfd; /* stp fp, lr, [sp, -16]! */
static const uint32_t pop_record = 0xa8c17bfd;  /* ldp fp, lr, [sp], 16 */
static const uint32_t ret = 0xd65f03c0;

/* stp fp, lr, [sp, offset] */
static bool stores_record(uint32_t instruction)
{
    return (instruction & 0xffc07fff) == 0xa9007bfd;
}

/* add or sub, of a constant or of an extended register, into sp; and the two above. */
static bool moves_sp(uint32_t instruction)
{
    return (instruction & 0xbf80001f) == 0x9100001f || (instruction & 0xbfe0001f) == 0x8b20001f ||
           instruction == push_record || instruction == pop_record;
}

/* b, bl, br or blr */
static bool always_jumps(uint32_t instruction)
{
    return (instruction & 0x7c000000) == 0x14000000 || (instruction & 0xffdffc1f) == 0xd61f0000;
}

static enum frame_stage stage_in_prologue(struct target *target, uint64_t start, uint64_t pc)
{
    enum frame_stage stage = STAGE_ABSENT;
    for (uint64_t address = start; address < pc && stage != STAGE_BUILT; address += STEP) {
        uint32_t instruction = target_u32(target, address);
        if (instruction == push_record)
            stage = STAGE_RECORD;
        else if (moves_sp(instruction))
            stage = stage == STAGE_ABSENT ? STAGE_RESERVED : STAGE_BUILT;
        else if (stores_record(instruction))
            stage = STAGE_BUILT;
    }
    return stage;
}

static enum frame_stage stage_in_epilogue(struct target *target, uint64_t pc)
{
    for (uint64_t address = pc; address < pc + LONGEST_EPILOGUE; address += STEP) {
        uint32_t instruction = target_u32(target, address);
        if (instruction == ret)
            return STAGE_ABSENT;
        if (instruction == pop_record)
            return STAGE_RECORD;
        if (moves_sp(instruction) || always_jumps(instruction))
            break;
    }
    return STAGE_BUILT;
}

/* sp is always aligned, and lr may be stale, so only the code tells. */
static enum frame_stage frame_stage(struct target *target, uint64_t start, uint64_t pc,
                                    UNUSED uint64_t sp)
{
    enum frame_stage stage =
        pc - start < LONGEST_PROLOGUE ? stage_in_prologue(target, start, pc) : STAGE_BUILT;
    return stage == STAGE_BUILT ? stage_in_epilogue(target, pc) : stage;
}

const struct vm_port vm_port_aarch64 = {
    .cpu = &cpu_aarch64,
    .locals_slot = -8,
    .bytecode_slot = -9,
    .bytecode_slot_8 = -7,
    .call_wrapper_slot = -8,
    .bytecode_register = AARCH64_X22,
    .carriers = carriers,
    .carrier_count = COUNT_OF(carriers),
    .frame_stage = frame_stage,
};
