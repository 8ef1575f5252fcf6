#include "supervise/ptrace/machine.h"

#ifdef __aarch64__

bool tracee_get_registers(pid_t thread, struct user_regs_struct *registers)
{
    struct iovec place = {registers, sizeof *registers};
    return ptrace(PTRACE_GETREGSET, thread, (long)NT_PRSTATUS, &place) == 0;
}

/* The result has taken the place of the first argument. */
bool machine_get_call(const struct user_regs_struct *registers, struct call *call)
{
    *call = (struct call){.number = (long)registers->regs[8], .result = (long)registers->regs[0]};
    for (size_t i = 1; i < CALL_ARGUMENTS; i++)
        call->arguments[i] = registers->regs[i];
    return true;
}

bool machine_set_call_result(UNUSED pid_t thread, UNUSED long result)
{
    return false;
}

bool machine_repeat_exec(UNUSED pid_t thread, UNUSED uint64_t path)
{
    return false;
}

#endif
