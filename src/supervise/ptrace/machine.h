/*
 * Changing what a stopped tracee does next, which takes knowledge of how its processor makes system
 * calls. Each processor has a file machine_NAME.c.
 */
#pragma once

#include "cpu/cpu.h"
#include "supervise/ptrace/tracee.h"

/* The kernel's own code for: start the call again, unless a handler runs. */
enum { ERESTARTNOHAND = 514 };

struct call {
    long number;
    uint64_t arguments[SYSCALL_ARGUMENTS];
    long result;
    /* The thread has been moved back to make the call again, whether or not a handler runs. */
    bool rewound;
    /*
     * The registers would be the same if a handler had just returned to a call that failed earlier.
     * The first argument would then be garbage.
     */
    bool doubtful;
};

/* The system call in which the thread is, or from which it is just returning. */
bool machine_get_call(pid_t thread, const struct user_regs_struct *registers, struct call *call);
/* With -ERESTARTNOHAND, the call is made again. */
bool machine_set_call_result(pid_t thread, const struct call *call, long result);

struct extra_registers machine_get_extra_registers(pid_t thread);

/*
 * At the stop after an exec, has the process run the same execve again as soon as it resumes.
 * `path` is the address of the program's name. The code for that goes over the entry point, in the
 * process's own copy of a page that the exec discards.
 */
bool machine_repeat_exec(pid_t thread, uint64_t path);
