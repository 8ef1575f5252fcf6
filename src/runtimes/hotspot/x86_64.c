#include "cpu/x86_64.h"
#include "runtimes/hotspot/port.h"

enum { OPCODE_PUSH_RBP = 0x55, OPCODE_POP_RBP = 0x5d, FRAME_ALIGNMENT = 16 };

static const struct carrier carriers[] = {
    {PC_AS_CALLED, X86_64_R13}, {X86_64_RAX, X86_64_R13}, {PC_ABOVE_FP, X86_64_R13}, /* a call */
    {PC_AS_CALLED, X86_64_RBX}, {X86_64_R13, X86_64_RBX},                            /* a return */
    {PC_AS_CALLED, X86_64_R11}, {X86_64_RDI, X86_64_R11}, /* a native method's return */
};

static bool code_is(struct target *target, uint64_t address, const char *bytes)
{
    char code[INSTRUCTION_LIMIT];
    size_t size = strlen(bytes);
    return target_read(target, address, code, size) && memcmp(code, bytes, size) == 0;
}

static bool only_fp_is_pushed(struct target *target, uint64_t pc)
{
    static const char mov_rbp_rsp[] = "\x48\x8b\xec";
    bool at_sub_rsp = code_is(target, pc, "\x48\x83\xec") || code_is(target, pc, "\x48\x81\xec");
    return target_u8(target, pc) == OPCODE_POP_RBP || code_is(target, pc, mov_rbp_rsp) ||
           (at_sub_rsp && (target_u8(target, pc - 1) == OPCODE_PUSH_RBP ||
                           code_is(target, pc - strlen(mov_rbp_rsp), mov_rbp_rsp)));
}

/* mov [rsp + offset], rbp */
static bool fp_is_about_to_be_saved(struct target *target, uint64_t pc)
{
    return code_is(target, pc, "\x48\x89\x6c\x24") || code_is(target, pc, "\x48\x89\xac\x24");
}

static enum frame_stage frame_stage(struct target *target, UNUSED uint64_t start, uint64_t pc,
                                    uint64_t sp)
{
    /* A frame keeps the stack aligned, so a bare return address leaves it a word short of that. */
    if (sp % FRAME_ALIGNMENT)
        return STAGE_ABSENT;
    if (only_fp_is_pushed(target, pc))
        return STAGE_RECORD;
    return fp_is_about_to_be_saved(target, pc) ? STAGE_RESERVED : STAGE_BUILT;
}

const struct vm_port vm_port_x86_64 = {
    .cpu = &cpu_x86_64,
    .locals_slot = -7,
    .bytecode_slot = -8,
    .bytecode_slot_8 = -7,
    .call_wrapper_slot = -6,
    .bytecode_register = X86_64_R13,
    .carriers = carriers,
    .carrier_count = COUNT_OF(carriers),
    .frame_stage = frame_stage,
};
