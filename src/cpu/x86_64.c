/* x86-64 under Linux: its registers, signal frames and system calls. */
#include "cpu/x86_64.h"

#include "cpu/decode.h"

#include <elf.h>
#include <signal.h>
#include <string.h>

/* Words of `struct user_regs_struct`. */
enum { REGSET_RAX = 10, REGSET_ORIG_RAX = 15, REGSET_FS_BASE = 21, REGSET_WORDS = 27 };
/* Words of `struct sigcontext`. */
enum { CONTEXT_ERROR_CODE = 19, CONTEXT_TRAP_NUMBER = 20, CONTEXT_CR2 = 22 };
enum { TRAP_DIVIDE = 0, TRAP_INVALID_OPCODE = 6, TRAP_PROTECTION = 13, TRAP_PAGE_FAULT = 14 };

static const char *const register_names[] = {
    "rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp", "r8",
    "r9",  "r10", "r11", "r12", "r13", "r14", "r15", "rip",
};
static const uint8_t regset_words[] = {10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0, 16};
static const uint8_t context_words[] = {13, 12, 14, 11, 9, 8, 10, 15, 0, 1, 2, 3, 4, 5, 6, 7, 16};
static const uint8_t argument_registers[SYSCALL_ARGUMENTS] = {
    X86_64_RDI, X86_64_RSI, X86_64_RDX, X86_64_R10, X86_64_R8, X86_64_R9,
};

/* mov rax, SYS_rt_sigreturn; syscall */
static const uint8_t trampoline_code[] = {0x48, 0xc7, 0xc0, 0x0f, 0x00, 0x00, 0x00, 0x0f, 0x05};

/* clang-format off */
static const struct syscall_name syscalls[] = {
    {0, "read"}, {1, "write"}, {2, "open"}, {7, "poll"}, {17, "pread64"}, {18, "pwrite64"},
    {19, "readv"}, {20, "writev"}, {23, "select"}, {26, "msync"}, {34, "pause"}, {35, "nanosleep"},
    {40, "sendfile"}, {42, "connect"}, {43, "accept"}, {44, "sendto"}, {45, "recvfrom"},
    {46, "sendmsg"}, {47, "recvmsg"}, {56, "clone"}, {58, "vfork"}, {61, "wait4"}, {65, "semop"},
    {69, "msgsnd"}, {70, "msgrcv"}, {72, "fcntl"}, {73, "flock"}, {74, "fsync"}, {75, "fdatasync"},
    {128, "rt_sigtimedwait"}, {130, "rt_sigsuspend"}, {202, "futex"}, {208, "io_getevents"},
    {219, "restart_syscall"}, {220, "semtimedop"}, {230, "clock_nanosleep"}, {231, "exit_group"},
    {232, "epoll_wait"}, {242, "mq_timedsend"}, {243, "mq_timedreceive"}, {247, "waitid"},
    {257, "openat"}, {270, "pselect6"}, {271, "ppoll"}, {275, "splice"}, {281, "epoll_pwait"},
    {288, "accept4"}, {299, "recvmmsg"}, {307, "sendmmsg"}, {426, "io_uring_enter"},
    {435, "clone3"}, {441, "epoll_pwait2"}, {449, "futex_waitv"}, {0, NULL},
};
/* clang-format on */

static struct syscall read_syscall(const uint64_t *regset, UNUSED const uint8_t *code,
                                   UNUSED uint64_t first_argument)
{
    struct syscall syscall = {
        .name = cpu_syscall_name(&cpu_x86_64, (long)regset[REGSET_ORIG_RAX]),
        .result = (int64_t)regset[REGSET_RAX],
    };
    for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++)
        syscall.arguments[i] = regset[regset_words[argument_registers[i]]];
    return syscall;
}

static struct trap read_trap(const uint64_t *context)
{
    enum { PAGE_PRESENT = 1 };
    switch (context[CONTEXT_TRAP_NUMBER]) {
    case TRAP_DIVIDE:
        return (struct trap){SIGFPE, FPE_INTDIV, context[context_words[X86_64_RIP]]};
    case TRAP_INVALID_OPCODE:
        return (struct trap){SIGILL, ILL_ILLOPN, context[context_words[X86_64_RIP]]};
    case TRAP_PROTECTION:
        return (struct trap){SIGSEGV, SI_KERNEL, 0};
    case TRAP_PAGE_FAULT:
        return (struct trap){SIGSEGV,
                             context[CONTEXT_ERROR_CODE] & PAGE_PRESENT ? SEGV_ACCERR : SEGV_MAPERR,
                             context[CONTEXT_CR2]};
    default:
        return (struct trap){0};
    }
}

/* The length of an `FF /2` call from its opcode on, or 0 if the bytes are another instruction. */
static size_t indirect_call_length(const uint8_t *code, size_t size)
{
    enum { RM_SIB = 4, RM_NO_BASE = 5 };
    unsigned mod = code[1] >> 6, extension = code[1] >> 3 & 7, rm = code[1] & 7;
    if (code[0] != 0xff || extension != 2)
        return 0;
    if (mod == 3)
        return 2;
    bool has_sib = rm == RM_SIB;
    unsigned base = has_sib && size > 2 ? code[2] & 7 : rm;
    size_t displacement = mod == 1 ? 1 : mod == 2 || base == RM_NO_BASE ? 4 : 0;
    return 2 + has_sib + displacement;
}

/* From the opcode on, so that prefixes need no decoding. No immediate may follow the operand. */
static uint64_t find_reference(const uint8_t *code, uint64_t address)
{
    enum { CALL = 0xe8, JUMP = 0xe9, MOVE_CONSTANT = 0xb8, REGISTER_BITS = 7 };
    enum { MODE_AND_BASE = 0xc7, RELATIVE_TO_PC = 0x05 };
    /* add, cmp, movsxd, mov, lea, call and jmp; and after 0x0f, movups, movzx and movsx */
    static const uint8_t with_operand[] = {0x03, 0x39, 0x3b, 0x63, 0x89, 0x8b, 0x8d,
                                           0xff, 0x10, 0xb6, 0xb7, 0xbe, 0xbf};
    int32_t number;
    if (memchr(with_operand, code[0], sizeof with_operand) &&
        (code[1] & MODE_AND_BASE) == RELATIVE_TO_PC) {
        memcpy(&number, code + 2, sizeof number);
        return address + 2 + sizeof number + (uint64_t)(int64_t)number;
    }
    memcpy(&number, code + 1, sizeof number);
    if (code[0] == CALL || code[0] == JUMP)
        return address + 1 + sizeof number + (uint64_t)(int64_t)number;
    return (code[0] & ~REGISTER_BITS) == MOVE_CONSTANT ? (uint32_t)number : 0;
}

static bool follows_call(const uint8_t *before, uint64_t return_address, uint64_t *callee)
{
    enum { DIRECT_CALL = 0xe8, DIRECT_LENGTH = 5, LONGEST_INDIRECT = 7 };
    const uint8_t *end = before + CALL_WINDOW;
    *callee = 0;
    if (end[-DIRECT_LENGTH] == DIRECT_CALL) {
        int32_t distance;
        memcpy(&distance, end - sizeof distance, sizeof distance);
        *callee = return_address + (uint64_t)(int64_t)distance;
        return true;
    }
    for (size_t length = 2; length <= LONGEST_INDIRECT; length++)
        if (indirect_call_length(end - length, length) == length)
            return true;
    return false;
}

const struct cpu cpu_x86_64 = {
    .name = "x86_64",
    .elf_machine = EM_X86_64,
    .register_count = X86_64_RIP + 1,
    .register_names = register_names,
    .pc = X86_64_RIP,
    .sp = X86_64_RSP,
    .fp = X86_64_RBP,
    .result = X86_64_RAX,
    .this_pointer = X86_64_RDI,
    .link = -1,
    .argument_registers = argument_registers,
    .callee_saved = 1 << X86_64_RBX | 1 << X86_64_RBP | 1 << X86_64_R12 | 1 << X86_64_R13 |
                    1 << X86_64_R14 | 1 << X86_64_R15,
    .address_bits = 47,
    .call_number = -1,
    .first_argument = "rdi",
    .first_argument_on_windows = "rcx",
    .scratch_registers = WORDS("rax", "rdx", "rcx", "rdi", "rsi"),
    .regset_size = REGSET_WORDS * sizeof(uint64_t),
    .regset_words = regset_words,
    .regset_thread_pointer = REGSET_FS_BASE,
    .trampoline_code = trampoline_code,
    .trampoline_size = sizeof trampoline_code,
    .syscall_size = 2,
    .signal_info_offset = 304,
    .signal_context_offset = 40,
    .signal_context_words = context_words,
    .syscalls = syscalls,
    .read_syscall = read_syscall,
    .read_trap = read_trap,
    .follows_call = follows_call,
    .find_reference = find_reference,
    .decode = x86_64_decode,
    .decode_effect = x86_64_decode_effect,
};
