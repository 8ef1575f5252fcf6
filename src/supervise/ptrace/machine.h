/*
 * Changing what a stopped tracee does next, which takes knowledge of how its processor makes system
 * calls. Each processor has a file machine_NAME.c. That of AArch64 only reads: its functions that
 * would make a change return false.
 */
#pragma once

#include "supervise/ptrace/tracee.h"

enum { CALL_ARGUMENTS = 6 };

struct call {
    long number;
    uint64_t arguments[CALL_ARGUMENTS];
    long result;
};

/* The system call in which the thread is, or from which it is just returning. */
bool machine_get_call(const struct user_regs_struct *registers, struct call *call);
bool machine_set_call_result(pid_t thread, long result);

/*
 * At the stop after an exec, has the process run the same execve again as soon as it resumes.
 * `path` is the address of the program's name.
 */
bool machine_repeat_exec(pid_t thread, uint64_t path);
