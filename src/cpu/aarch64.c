/* AArch64 under Linux: its registers, signal frames, system calls and instructions. */
#include "cpu/aarch64.h"

#include "base/cstring.h"
#include "cpu/decode.h"

#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <string.h>

enum { REGSET_WORDS = 34 };

/* clang-format off */
static const char *const register_names[] = {
    "x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12", "x13", "x14",
    "x15", "x16", "x17", "x18", "x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26", "x27", "x28",
    "x29", "x30", "sp", "pc",
};
static const uint8_t regset_words[] = {
    0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26,
    27, 28, 29, 30, 31, 32, 33,
};

static const struct syscall_name syscalls[] = {
    {4, "io_getevents"}, {22, "epoll_pwait"}, {25, "fcntl"}, {32, "flock"}, {56, "openat"},
    {63, "read"}, {64, "write"}, {65, "readv"}, {66, "writev"}, {67, "pread64"}, {68, "pwrite64"},
    {71, "sendfile"}, {72, "pselect6"}, {73, "ppoll"}, {76, "splice"}, {82, "fsync"},
    {83, "fdatasync"}, {94, "exit_group"}, {95, "waitid"}, {98, "futex"}, {101, "nanosleep"},
    {115, "clock_nanosleep"}, {128, "restart_syscall"}, {133, "rt_sigsuspend"},
    {137, "rt_sigtimedwait"}, {182, "mq_timedsend"}, {183, "mq_timedreceive"}, {188, "msgrcv"},
    {189, "msgsnd"}, {192, "semtimedop"}, {193, "semop"}, {202, "accept"}, {203, "connect"},
    {206, "sendto"}, {207, "recvfrom"}, {211, "sendmsg"}, {212, "recvmsg"}, {220, "clone"},
    {227, "msync"}, {242, "accept4"}, {243, "recvmmsg"}, {260, "wait4"}, {269, "sendmmsg"},
    {426, "io_uring_enter"}, {435, "clone3"}, {441, "epoll_pwait2"}, {449, "futex_waitv"},
    {129, "kill"}, {131, "tgkill"}, {0, NULL}, /* SIGKILL can end their callers inside them */
};
/* clang-format on */

/* mov x8, SYS_rt_sigreturn; svc #0 */
static const uint8_t trampoline_code[] = {0x68, 0x11, 0x80, 0xd2, 0x01, 0x00, 0x00, 0xd4};

/*
 * Before it stops a thread, the kernel moves a call that it will restart back onto its `svc`. Any
 * other is just behind the pc, with its result in x0.
 */
static struct syscall read_syscall(const uint64_t *regset, const uint8_t *code,
                                   uint64_t first_argument)
{
    uint32_t around[CALL_WINDOW / AARCH64_INSTRUCTION_SIZE];
    memcpy(around, code, sizeof around);
    if (around[0] != AARCH64_SVC && around[1] != AARCH64_SVC)
        return (struct syscall){0};

    struct syscall syscall = {cpu_syscall_name(&cpu_aarch64, (long)regset[AARCH64_X8]),
                              .result = -EINTR};
    memcpy(syscall.arguments, regset, sizeof syscall.arguments);
    if (around[0] == AARCH64_SVC && !string_equals(syscall.name, "exit_group"))
        syscall.result = (int64_t)EXCHANGE(syscall.arguments[0], first_argument);
    return syscall;
}

/* A signal context begins with the address of the last fault, and does not say of what kind. */
static struct trap read_trap(const uint64_t *context)
{
    return (struct trap){SIGSEGV, SEGV_MAPERR, context[0]};
}

/* adrp gives a page, and an add or a load soon after it the place in that page. */
static uint64_t find_reference(const uint8_t *code, uint64_t address)
{
    const uint32_t branch_mask = 0x7c000000, branch = 0x14000000;
    const uint32_t adrp_mask = 0x9f000000, adrp = 0x90000000;
    const uint32_t offset_mask = 0xffc00000, add = 0x91000000, load = 0xf9400000;
    uint32_t words[REFERENCE_WINDOW / AARCH64_INSTRUCTION_SIZE];
    memcpy(words, code, sizeof words);
    if (address % AARCH64_INSTRUCTION_SIZE != 0)
        return 0;
    if ((words[0] & branch_mask) == branch)
        return address + (uint64_t)(int64_t)((int32_t)(words[0] << 6) >> 4);
    if ((words[0] & adrp_mask) != adrp)
        return 0;

    int64_t pages = ((int32_t)(words[0] << 8) >> 11 & ~3) | (int32_t)(words[0] >> 29 & 3);
    uint64_t page = (address & ~UINT64_C(0xfff)) + ((uint64_t)pages << 12);
    for (size_t i = 1; i < COUNT_OF(words); i++) {
        uint64_t offset = words[i] >> 10 & 0xfff;
        bool uses_page = (words[i] >> 5 & 31) == (words[0] & 31);
        if (uses_page && (words[i] & offset_mask) == add)
            return page + offset;
        if (uses_page && (words[i] & offset_mask) == load)
            return page + offset * sizeof(uint64_t);
    }
    return 0;
}

static bool follows_call(const uint8_t *before, uint64_t return_address, uint64_t *callee)
{
    const uint32_t bl_mask = 0xfc000000, bl = 0x94000000;
    const uint32_t blr_mask = 0xfefff000, blr = 0xd63f0000; /* the signed forms too */
    uint32_t word;
    memcpy(&word, before + CALL_WINDOW - AARCH64_INSTRUCTION_SIZE, sizeof word);
    *callee = 0;
    if ((word & bl_mask) != bl)
        return (word & blr_mask) == blr;
    int64_t distance = (int32_t)(word << 6) >> 4; /* 26 bits that count instructions */
    *callee = return_address - AARCH64_INSTRUCTION_SIZE + (uint64_t)distance;
    return true;
}

int aarch64_register_number(unsigned name)
{
    if (name >= ARM64_REG_W0 && name <= ARM64_REG_W30)
        return (int)(name - ARM64_REG_W0);
    if (name >= ARM64_REG_X0 && name <= ARM64_REG_X28)
        return (int)(name - ARM64_REG_X0);
    if (name == ARM64_REG_X29 || name == ARM64_REG_X30)
        return name == ARM64_REG_X29 ? AARCH64_X29 : AARCH64_X30;
    return name == ARM64_REG_SP ? AARCH64_SP : -1;
}

bool aarch64_stores_exclusively(const cs_insn *decoded)
{
    return string_starts_with_any(decoded->mnemonic, "stx", "stlx");
}

unsigned aarch64_register_size(const cs_insn *decoded)
{
    static const struct {
        char letter;
        unsigned size;
    } kinds[] = {{'b', 1}, {'h', 2}, {'w', 4}, {'s', 4}, {'x', 8}, {'d', 8}, {'q', 16}};
    /* A narrow access is named by the mnemonic, as in ldrb; any other by the register. */
    char last = decoded->mnemonic[strlen(decoded->mnemonic) - 1];
    const char *letter = strchr("bhw", last) ? &last : decoded->op_str;
    if (letter != &last && aarch64_stores_exclusively(decoded) && strchr(letter, ' '))
        letter = strchr(letter, ' ') + 1;
    array_for_each (kind, kinds)
        if (kind->letter == *letter)
            return kind->size;
    return 0;
}

static enum instruction_kind instruction_kind(unsigned id)
{
    switch (id) {
    case ARM64_INS_BL:
    case ARM64_INS_BLR:
        return INSTRUCTION_CALL;
    case ARM64_INS_B:
    case ARM64_INS_BR:
        return INSTRUCTION_JUMP;
    case ARM64_INS_RET:
        return INSTRUCTION_RETURN;
    default:
        return INSTRUCTION_OTHER;
    }
}

/* The system reports every address exactly, so an operand with an index needs no arithmetic. */
static void describe_operand(const cs_insn *decoded, const arm64_op_mem *memory,
                             const struct registers *registers, uint64_t reported,
                             struct instruction *instruction)
{
    bool indexed = memory->index != ARM64_REG_INVALID;
    instruction->access = strncmp(decoded->mnemonic, "ld", 2) == 0 ? ACCESS_READ : ACCESS_WRITE;
    bool is_pair = string_is_any(decoded->mnemonic, "ldp", "ldnp", "ldpsw", "ldxp", "ldaxp", "stp",
                                 "stnp", "stxp", "stlxp");
    instruction->size = aarch64_register_size(decoded) * (is_pair ? 2 : 1);
    instruction->base_register = aarch64_register_number(memory->base);
    instruction->has_address = indexed || registers_have(registers, instruction->base_register);
    instruction->address = indexed ? reported
                                   : registers_get(registers, instruction->base_register) +
                                         (uint64_t)(int64_t)memory->disp;
}

/* It needs the right to write, even where it would change nothing. */
static bool decode_atomic(const uint8_t *code, size_t size, const struct registers *registers,
                          struct instruction *instruction)
{
    struct aarch64_atomic atomic;
    if (!aarch64_read_atomic(code, size, &atomic))
        return false;
    *instruction = (struct instruction){
        .length = AARCH64_INSTRUCTION_SIZE,
        .access = ACCESS_WRITE,
        .size = atomic.size,
        .has_address = registers_have(registers, atomic.base),
        .address = registers_get(registers, atomic.base),
        .base_register = atomic.base,
    };
    memcpy(instruction->text, atomic.text, sizeof atomic.text);
    return true;
}

static bool decode(const uint8_t *code, size_t size, const struct registers *registers,
                   uint64_t reported, struct instruction *instruction)
{
    if (decode_atomic(code, size, registers, instruction))
        return true;
    const cs_insn *decoded = decode_with_capstone(CS_ARCH_ARM64, CS_MODE_ARM, code, size,
                                                  registers_pc(registers), instruction);
    if (!decoded)
        return false;
    instruction->kind = instruction_kind(decoded->id);
    const cs_arm64 *detail = &decoded->detail->arm64;
    for (const cs_arm64_op *op = detail->operands; op < detail->operands + detail->op_count; op++) {
        if (op->type == ARM64_OP_MEM) {
            describe_operand(decoded, &op->mem, registers, reported, instruction);
        } else if (op->type == ARM64_OP_IMM && instruction->kind != INSTRUCTION_OTHER) {
            instruction->access = ACCESS_EXECUTE;
            instruction->has_address = true;
            instruction->address = (uint64_t)op->imm;
        }
    }
    return true;
}

const struct cpu cpu_aarch64 = {
    .name = "aarch64",
    .elf_machine = EM_AARCH64,
    .register_count = AARCH64_PC + 1,
    .register_names = register_names,
    .pc = AARCH64_PC,
    .sp = AARCH64_SP,
    .fp = AARCH64_X29,
    .result = AARCH64_X0,
    .this_pointer = AARCH64_X0,
    .link = AARCH64_X30,
    .argument_registers = regset_words, /* x0 to x5 */
    .callee_saved = 0x7ff80000,         /* x19 to x30 */
    .address_bits = 52,
    .signs_return_addresses = true,
    .call_number = AARCH64_X8,
    .regset_size = REGSET_WORDS * sizeof(uint64_t),
    .regset_words = regset_words,
    .regset_thread_pointer = -1,
    .trampoline_code = trampoline_code,
    .trampoline_size = sizeof trampoline_code,
    .syscall_size = AARCH64_INSTRUCTION_SIZE,
    .signal_info_offset = 0,
    .signal_context_offset = 304,
    .signal_context_words = regset_words + 1, /* the same order, after the fault's address */
    .syscalls = syscalls,
    .read_syscall = read_syscall,
    .read_trap = read_trap,
    .follows_call = follows_call,
    .find_reference = find_reference,
    .decode = decode,
    .decode_effect = aarch64_decode_effect,
};
