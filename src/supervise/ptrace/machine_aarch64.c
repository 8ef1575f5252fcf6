#include "supervise/ptrace/machine.h"

#include "cpu/aarch64.h"

#ifdef __aarch64__

/* A 32-bit program has a shorter set, and so no sp and no pc here. */
bool tracee_get_registers(pid_t thread, struct user_regs_struct *registers)
{
    *registers = (struct user_regs_struct){0};
    struct iovec place = {registers, sizeof *registers};
    return ptrace(PTRACE_GETREGSET, thread, (long)NT_PRSTATUS, &place) == 0;
}

static bool set_registers(pid_t thread, struct user_regs_struct *registers)
{
    struct iovec place = {registers, sizeof *registers};
    return ptrace(PTRACE_SETREGSET, thread, (long)NT_PRSTATUS, &place) == 0;
}

/*
 * A call's result takes the place of its first argument. The kernel keeps a copy, but shows it only
 * at some kinds of stop. It goes by the stop's siginfo, which a tracer may change.
 */
static uint64_t recall_first_argument(pid_t thread)
{
    siginfo_t real;
    if (!tracee_get_signal(thread, &real))
        return LOST_ARGUMENT;
    siginfo_t pretended = real;
    pretended.si_code = SIGTRAP | PTRACE_EVENT_SECCOMP << 8;
    tracee_set_signal(thread, &pretended);
    struct __ptrace_syscall_info call;
    bool shown = tracee_get_call(thread, &call) && call.op == PTRACE_SYSCALL_INFO_SECCOMP;
    tracee_set_signal(thread, &real);
    return shown ? call.seccomp.args[0] : LOST_ARGUMENT;
}

/* By the time of a stop the kernel has forgotten the call, so only the code shows it. */
bool machine_get_call(pid_t thread, const struct user_regs_struct *registers, struct call *call)
{
    uint64_t code;
    if (!tracee_peek(thread, registers->pc - AARCH64_INSTRUCTION_SIZE, &code))
        return false;
    *call = (struct call){.number = (long)registers->regs[AARCH64_X8],
                          .rewound = code >> 32 == AARCH64_SVC};
    memcpy(call->arguments, registers->regs, sizeof call->arguments);
    if ((uint32_t)code != AARCH64_SVC)
        return call->rewound;

    call->result = (long)registers->regs[AARCH64_X0];
    call->doubtful = true;
    call->arguments[0] = call->result == -EINTR ? recall_first_argument(thread) : LOST_ARGUMENT;
    return true;
}

/* The kernel has looked at the result already, so the thread is moved from here. */
bool machine_set_call_result(pid_t thread, const struct call *call, long result)
{
    struct user_regs_struct registers;
    bool again = result == -ERESTARTNOHAND;
    if ((again && call->arguments[0] == LOST_ARGUMENT) || !tracee_get_registers(thread, &registers))
        return false;
    registers.regs[AARCH64_X0] = again ? call->arguments[0] : (uint64_t)result;
    registers.pc += call->rewound ? AARCH64_INSTRUCTION_SIZE : 0;
    registers.pc -= again ? AARCH64_INSTRUCTION_SIZE : 0;
    return set_registers(thread, &registers);
}

struct extra_registers machine_get_extra_registers(pid_t thread)
{
    struct extra_registers extra = {.first_argument = recall_first_argument(thread)};
    struct iovec place = {&extra.thread_pointer, sizeof extra.thread_pointer};
    ptrace(PTRACE_GETREGSET, thread, (long)NT_ARM_TLS, &place);
    return extra;
}

bool machine_repeat_exec(pid_t thread, uint64_t path)
{
    /* x0 is yet to get the result of the first exec. */
    static const uint32_t code[] = {
        0xaa0303e0, 0xd2801ba8, AARCH64_SVC, /* mov x0, x3; mov x8, SYS_execve */
        0xd2800fc0, 0xd2800ba8, AARCH64_SVC, /* mov x0, 126; mov x8, SYS_exit */
    };
    struct user_regs_struct registers;
    uint64_t arguments, environment;
    if (!tracee_get_registers(thread, &registers) ||
        !tracee_find_arguments(thread, registers.sp, &arguments, &environment))
        return false;
    registers.regs[1] = arguments;
    registers.regs[2] = environment;
    registers.regs[3] = path;
    return tracee_poke(thread, registers.pc, code, sizeof code) &&
           set_registers(thread, &registers);
}

#endif
