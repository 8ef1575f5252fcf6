#include "supervise/ptrace/machine.h"

#ifdef __x86_64__

/* The code segment of 64-bit programs. Others number their system calls differently. */
enum { USER_CS_64 = 0x33 };

/* Unlike a register set, this has one layout for 64-bit and 32-bit programs. */
bool tracee_get_registers(pid_t thread, struct user_regs_struct *registers)
{
    return ptrace(PTRACE_GETREGS, thread, 0L, registers) == 0;
}

bool machine_get_call(const struct user_regs_struct *registers, struct call *call)
{
    *call = (struct call){
        .number = (long)registers->orig_rax,
        .arguments = {registers->rdi, registers->rsi, registers->rdx, registers->r10, registers->r8,
                      registers->r9},
        .result = (long)registers->rax,
    };
    return registers->cs == USER_CS_64 && call->number >= 0;
}

bool machine_set_call_result(pid_t thread, long result)
{
    return ptrace(PTRACE_POKEUSER, thread, offsetof(struct user_regs_struct, rax), result) == 0;
}

bool machine_repeat_exec(pid_t thread, uint64_t path)
{
    /* It goes over the entry point, in the process's own copy of a page that the exec discards. */
    static const union {
        uint8_t bytes[16];
        uint64_t words[2];
    } code = {{
        0x6a, 59, 0x58, 0x0f, 0x05, /* push SYS_execve; pop rax; syscall */
        0x6a, 126, 0x5f,            /* push 126; pop rdi */
        0x6a, 60, 0x58, 0x0f, 0x05, /* push SYS_exit; pop rax; syscall */
    }};

    /* A new stack starts with argc, argv, a null pointer and the environment. */
    struct user_regs_struct registers;
    uint64_t argument_count;
    if (!tracee_get_registers(thread, &registers) || registers.cs != USER_CS_64 ||
        !tracee_peek(thread, registers.rsp, &argument_count))
        return false;
    registers.rdi = path;
    registers.rsi = registers.rsp + sizeof(uint64_t);
    registers.rdx = registers.rsi + (argument_count + 1) * sizeof(uint64_t);

    for (size_t i = 0; i < COUNT_OF(code.words); i++)
        if (ptrace(PTRACE_POKETEXT, thread, registers.rip + i * sizeof(uint64_t), code.words[i]) <
            0)
            return false;
    return ptrace(PTRACE_SETREGS, thread, 0L, &registers) == 0;
}

#endif
