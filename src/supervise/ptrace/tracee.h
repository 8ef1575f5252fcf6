/*
 * The ptrace requests that inquest makes, with types. Each fails if the thread has died, and all
 * but the first two fail unless it is stopped. Only the thread that seized a tracee may make them.
 */
#pragma once

#include "base/macros.h"

#include <elf.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

static inline bool tracee_seize(pid_t thread, long options)
{
    return ptrace(PTRACE_SEIZE, thread, 0L, options) == 0;
}

static inline bool tracee_interrupt(pid_t thread)
{
    return ptrace(PTRACE_INTERRUPT, thread, 0L, 0L) == 0;
}

static inline void tracee_resume(pid_t thread, int signal)
{
    ptrace(PTRACE_CONT, thread, 0L, (long)signal);
}

/* Leaves a thread in its job-control stop, from which SIGCONT can wake it. */
static inline void tracee_listen(pid_t thread)
{
    ptrace(PTRACE_LISTEN, thread, 0L, 0L);
}

static inline void tracee_detach(pid_t thread)
{
    ptrace(PTRACE_DETACH, thread, 0L, 0L);
}

/* Defined for each processor, with machine.h. */
bool tracee_get_registers(pid_t thread, struct user_regs_struct *registers);

static inline bool tracee_get_signal(pid_t thread, siginfo_t *info)
{
    return ptrace(PTRACE_GETSIGINFO, thread, 0L, info) == 0;
}

static inline void tracee_set_signal(pid_t thread, const siginfo_t *info)
{
    ptrace(PTRACE_SETSIGINFO, thread, 0L, info);
}

/* At an exit, the wait status; at an exec, the thread's former id. */
static inline bool tracee_get_message(pid_t thread, int *message)
{
    unsigned long value = 0;
    bool stopped = ptrace(PTRACE_GETEVENTMSG, thread, 0L, &value) == 0;
    *message = (int)value;
    return stopped;
}

static inline bool tracee_peek(pid_t thread, uint64_t address, uint64_t *word)
{
    errno = 0;
    *word = (uint64_t)ptrace(PTRACE_PEEKDATA, thread, address, 0L);
    return errno == 0;
}

/* The PTRACE_EVENT_ that a stop's siginfo stands for, or 0 for a real signal. */
static inline int tracee_event_of(const siginfo_t *info)
{
    return info->si_code > 0 ? info->si_code >> 8 : 0;
}

/* Whether it stands for a stop by job control, rather than by an interrupt. */
static inline bool tracee_is_suspension(const siginfo_t *info)
{
    return tracee_event_of(info) == PTRACE_EVENT_STOP && info->si_signo != SIGTRAP;
}
