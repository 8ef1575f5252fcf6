#include "supervise/ptrace/machine.h"

#ifdef __x86_64__

/* The code segment of 64-bit programs. Others number their system calls differently. */
enum { USER_CS_64 = 0x33 };

/* Unlike a register set, this has one layout for 64-bit and 32-bit programs. */
bool tracee_get_registers(pid_t thread, struct user_regs_struct *registers)
{
    return ptrace(PTRACE_GETREGS, thread, 0L, registers) == 0;
}

bool machine_get_call(UNUSED pid_t thread, const struct user_regs_struct *registers,
                      struct call *call)
{
    *call = (struct call){
        .number = (long)registers->orig_rax,
        .arguments = {registers->rdi, registers->rsi, registers->rdx, registers->r10, registers->r8,
                      registers->r9},
        .result = (long)registers->rax,
    };
    return registers->cs == USER_CS_64 && call->number >= 0;
}

bool machine_set_call_result(pid_t thread, UNUSED const struct call *call, long result)
{
    return ptrace(PTRACE_POKEUSER, thread, offsetof(struct user_regs_struct, rax), result) == 0;
}

struct extra_registers machine_get_extra_registers(UNUSED pid_t thread)
{
    return (struct extra_registers){0};
}

bool machine_repeat_exec(pid_t thread, uint64_t path)
{
    static const uint8_t code[16] = {
        0x6a, 59,  0x58, 0x0f, 0x05, /* push SYS_execve; pop rax; syscall */
        0x6a, 126, 0x5f,             /* push 126; pop rdi */
        0x6a, 60,  0x58, 0x0f, 0x05, /* push SYS_exit; pop rax; syscall */
    };
    struct user_regs_struct registers;
    uint64_t arguments, environment;
    if (!tracee_get_registers(thread, &registers) || registers.cs != USER_CS_64 ||
        !tracee_find_arguments(thread, registers.rsp, &arguments, &environment))
        return false;
    registers.rdi = path;
    registers.rsi = arguments;
    registers.rdx = environment;
    return tracee_poke(thread, registers.rip, code, sizeof code) &&
           ptrace(PTRACE_SETREGS, thread, 0L, &registers) == 0;
}

#endif
