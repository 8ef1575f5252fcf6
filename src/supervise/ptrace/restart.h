/*
 * Tracing wakes a thread when nothing would have: to stop it, and for a signal that it ignores.
 * Most system calls then start again unnoticed. A few fail with EINTR, and a transfer that is
 * partly done ends short. This undoes the first, and foresees the second.
 */
#pragma once

#include "supervise/ptrace/machine.h"

/* What a thread remembers of the call that was last restarted, so that it can still time out. */
struct restart {
    int64_t since;
    int64_t sleeps;      /* by then, other than in stops */
    uint64_t stops;      /* in all; the tracer counts each */
    struct call handled; /* the last call that a signal with a handler interrupted */
    int64_t sleeps_when_handled;
};

/* For a thread that an interrupt has stopped. */
void restart_after_stop(pid_t thread, const struct user_regs_struct *registers);

/* For a thread that is about to get a signal. Its call goes on if it ignores the signal. */
void restart_after_signal(pid_t thread, int signal, const struct user_regs_struct *registers,
                          struct restart *restart);

/* Whether a signal would wake a thread only because it is traced. */
bool restart_is_woken_in_vain(pid_t thread, int signal);

/* For a running thread that has trapped, at an interrupt or as every thread does at a SIGCONT. */
void restart_after_trap(pid_t thread, const struct user_regs_struct *registers,
                        struct restart *restart);

/* For a thread that has stopped at a system call, and is about to be resumed. */
void restart_after_call(pid_t thread);

/* What a stop would cost a thread, by the call in which it is blocked. */
enum stop_cost {
    STOP_IS_FREE,
    STOP_COST_UNKNOWN,
    STOP_RESETS_TIMEOUT,
    STOP_CUTS_TRANSFER,
};
enum stop_cost restart_foresee(pid_t thread);
