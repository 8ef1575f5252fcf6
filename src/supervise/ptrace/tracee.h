/*
 * The ptrace requests that inquest makes, with types. Each fails if the thread has died, and all
 * but seize and interrupt fail unless it is stopped. Only the thread that seized a tracee may make
 * them.
 */
#pragma once

#include "base/macros.h"

#include <elf.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

/* The signal in the wait status of a stop at a system call, with PTRACE_O_TRACESYSGOOD. */
enum { TRACEE_AT_CALL = SIGTRAP | 0x80 };

/* Whether a thread is traced by the caller, and not reaped. It need not be stopped. */
static inline bool tracee_is_ours(pid_t thread)
{
    return waitid(P_PID, (id_t)thread, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0;
}

/* Before Linux 4.7, waitid() cannot be asked about threads. */
static inline bool tracee_can_be_awaited(void)
{
    return tracee_is_ours(getpid()) || errno != EINVAL;
}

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

/* It stops again as it enters or leaves a system call. */
static inline void tracee_resume_until_call(pid_t thread, int signal)
{
    ptrace(PTRACE_SYSCALL, thread, 0L, (long)signal);
}

/* Needs Linux 5.3. */
static inline bool tracee_get_call(pid_t thread, struct __ptrace_syscall_info *call)
{
    return ptrace(PTRACE_GET_SYSCALL_INFO, thread, sizeof *call, call) > 0;
}

/* Leaves a thread in its job-control stop, from which SIGCONT can wake it. */
static inline void tracee_listen(pid_t thread)
{
    ptrace(PTRACE_LISTEN, thread, 0L, 0L);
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

/* Writes whole words, also to code. */
static inline bool tracee_poke(pid_t thread, uint64_t address, const void *bytes, size_t size)
{
    for (uint64_t done = 0, word; done < size; done += sizeof word) {
        memcpy(&word, (const char *)bytes + done, sizeof word);
        if (ptrace(PTRACE_POKETEXT, thread, address + done, word) < 0)
            return false;
    }
    return true;
}

/* A new stack starts with argc, argv, a null pointer and the environment. */
static inline bool tracee_find_arguments(pid_t thread, uint64_t sp, uint64_t *arguments,
                                         uint64_t *environment)
{
    uint64_t count;
    bool found = tracee_peek(thread, sp, &count);
    *arguments = sp + sizeof count;
    *environment = *arguments + (count + 1) * sizeof count;
    return found;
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

/* A signal that the thread was about to take is delivered. */
static inline bool tracee_detach(pid_t thread)
{
    siginfo_t info;
    bool has_signal = tracee_get_signal(thread, &info) && !tracee_event_of(&info) &&
                      !(info.si_signo == SIGTRAP && info.si_code == TRACEE_AT_CALL);
    return ptrace(PTRACE_DETACH, thread, 0L, has_signal ? (long)info.si_signo : 0L) == 0;
}
