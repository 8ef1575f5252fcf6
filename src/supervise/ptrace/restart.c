#include "supervise/ptrace/restart.h"

#include "base/clock.h"
#include "base/cstring.h"
#include "supervise/census.h"

#include <limits.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#define EPOLL "anon_inode:[eventpoll]"
#define SOCKET "socket:"

enum timeout_form { TIMEOUT_ELSEWHERE, TIMEOUT_MILLISECONDS, TIMEOUT_TIMESPEC };

/* The calls that signal(7) lists as failing after a stop, and which are safe to make again. */
static const struct fragile_call {
    long number;
    enum timeout_form timeout_form;
    int timeout_argument;
    long result_at_timeout;
    const char *descriptor; /* how /proc names the first argument, if that is one */
} fragile_calls[] = {
#ifdef SYS_epoll_wait
    {SYS_epoll_wait, TIMEOUT_MILLISECONDS, 3, 0, EPOLL},
#endif
    {SYS_epoll_pwait, TIMEOUT_MILLISECONDS, 3, 0, EPOLL},
    {SYS_epoll_pwait2, TIMEOUT_TIMESPEC, 3, 0, EPOLL},
    {SYS_io_getevents, TIMEOUT_TIMESPEC, 4, 0},
    {SYS_rt_sigtimedwait, TIMEOUT_TIMESPEC, 2, -EAGAIN},
    {SYS_semtimedop, TIMEOUT_TIMESPEC, 3, -EAGAIN},
    {SYS_semop},
    {SYS_io_uring_enter},
    /* These fail only on a socket with a timeout. */
    {SYS_accept, .descriptor = SOCKET},
    {SYS_accept4, .descriptor = SOCKET},
    {SYS_read, .descriptor = SOCKET},
    {SYS_readv, .descriptor = SOCKET},
    {SYS_recvfrom, .descriptor = SOCKET},
    {SYS_recvmsg, .descriptor = SOCKET},
    {SYS_recvmmsg, .descriptor = SOCKET},
    {SYS_write, .descriptor = SOCKET},
    {SYS_writev, .descriptor = SOCKET},
    {SYS_sendto, .descriptor = SOCKET},
    {SYS_sendmsg, .descriptor = SOCKET},
};

static const struct fragile_call *fragile_call_find(long number)
{
    array_for_each (fragile, fragile_calls)
        if (fragile->number == number)
            return fragile;
    return NULL;
}

/* Whether a doubtful first argument is of the right kind, as far as /proc will say. */
static bool descriptor_fits(pid_t thread, const struct fragile_call *fragile, uint64_t descriptor)
{
    if (!fragile->descriptor)
        return true;
    if (descriptor > INT_MAX)
        return false;
    AUTO_ARENA struct arena scratch = {0};
    const char *name = proc_link(&scratch, thread, "fd/%d", (int)descriptor);
    return name ? string_starts_with(name, fragile->descriptor) : errno == EACCES;
}

static bool can_restart(pid_t thread, const struct call *call)
{
    const struct fragile_call *fragile = fragile_call_find(call->number);
    return fragile && call->result == -EINTR &&
           (!call->doubtful || descriptor_fits(thread, fragile, call->arguments[0]));
}

void restart_after_stop(pid_t thread, const struct user_regs_struct *registers)
{
    struct call call;
    siginfo_t info;
    /* Job control makes the call fail without a tracer too. */
    if (machine_get_call(thread, registers, &call) && can_restart(thread, &call) &&
        tracee_get_signal(thread, &info) && !tracee_is_suspension(&info))
        machine_set_call_result(thread, &call, -ERESTARTNOHAND);
}

static bool has_timeout(const struct fragile_call *fragile, const uint64_t *arguments)
{
    uint64_t argument = arguments[fragile->timeout_argument];
    return (fragile->timeout_form == TIMEOUT_MILLISECONDS && (int)argument >= 0) ||
           (fragile->timeout_form == TIMEOUT_TIMESPEC && argument != 0);
}

static bool has_timed_out(pid_t thread, const struct fragile_call *fragile, const struct call *call,
                          int64_t waited_ms)
{
    if (!has_timeout(fragile, call->arguments))
        return false;
    uint64_t argument = call->arguments[fragile->timeout_argument];
    if (fragile->timeout_form == TIMEOUT_MILLISECONDS)
        return waited_ms > (int)argument;

    uint64_t seconds, nanoseconds;
    return tracee_peek(thread, argument, &seconds) && seconds < INT_MAX &&
           tracee_peek(thread, argument + sizeof seconds, &nanoseconds) &&
           (uint64_t)waited_ms > seconds * SECOND_MS + nanoseconds / 1000000;
}

static bool is_ignored(const struct proc_status *status, int signal)
{
    uint64_t ignored_by_default =
        signal_bit(SIGCHLD) | signal_bit(SIGCONT) | signal_bit(SIGURG) | signal_bit(SIGWINCH);
    return (status->ignored | (ignored_by_default & ~status->caught)) & signal_bit(signal);
}

bool restart_is_woken_in_vain(pid_t thread, int signal)
{
    struct proc_status status;
    return proc_read_status(thread, &status) && is_ignored(&status, signal) &&
           !(status.blocked & signal_bit(signal));
}

static int64_t own_sleeps(const struct proc_status *status, const struct restart *restart)
{
    return (int64_t)(status->sleeps - restart->stops);
}

/* Whether a handler may just have returned to the call that it interrupted, which is over. */
static bool is_left_by_handler(const struct call *call, int64_t sleeps,
                               const struct restart *restart)
{
    const struct call *handled = &restart->handled;
    return call->doubtful && call->number == handled->number &&
           memcmp(call->arguments + 1, handled->arguments + 1,
                  sizeof call->arguments - sizeof *call->arguments) == 0 &&
           (call->arguments[0] != handled->arguments[0] || sleeps == restart->sleeps_when_handled);
}

/*
 * A restarted call starts its timeout afresh, so a stream of signals would keep it waiting for
 * ever. It is still the same call if the thread has slept only in it and in the stops since.
 */
static void restart_or_time_out(pid_t thread, const struct call *call,
                                const struct proc_status *status, struct restart *restart)
{
    int64_t now = clock_monotonic_ms(), sleeps = own_sleeps(status, restart);
    if (is_left_by_handler(call, sleeps, restart))
        return;
    if (!restart->since || sleeps - restart->sleeps > 1)
        restart->since = now;
    restart->sleeps = sleeps;

    const struct fragile_call *fragile = fragile_call_find(call->number);
    bool timed_out = has_timed_out(thread, fragile, call, now - restart->since);
    machine_set_call_result(thread, call, timed_out ? fragile->result_at_timeout : -ERESTARTNOHAND);
    if (timed_out)
        restart->since = 0;
}

/* A call that the kernel never restarts has been rewound here, before this signal was known of. */
static void make_way_for_handler(pid_t thread, const struct call *call,
                                 const struct proc_status *status, struct restart *restart)
{
    restart->handled = *call;
    restart->sleeps_when_handled = own_sleeps(status, restart);
    if (call->rewound && !string_equals(fragile_call_find(call->number)->descriptor, SOCKET))
        machine_set_call_result(thread, call, -EINTR);
}

void restart_after_signal(pid_t thread, int signal, const struct user_regs_struct *registers,
                          struct restart *restart)
{
    struct call call;
    struct proc_status status;
    if (!machine_get_call(thread, registers, &call) || !fragile_call_find(call.number) ||
        !(call.result == -EINTR || call.rewound) || !proc_read_status(thread, &status))
        return;
    if (status.caught & signal_bit(signal))
        make_way_for_handler(thread, &call, &status, restart);
    else if (is_ignored(&status, signal) && can_restart(thread, &call))
        restart_or_time_out(thread, &call, &status, restart);
}

void restart_after_trap(pid_t thread, const struct user_regs_struct *registers,
                        struct restart *restart)
{
    struct call call;
    struct proc_status status;
    if (machine_get_call(thread, registers, &call) && can_restart(thread, &call) &&
        proc_read_status(thread, &status))
        restart_or_time_out(thread, &call, &status, restart);
}

/* The kernel acts on that code only on its way through a signal or a trap, so here is one. */
void restart_after_call(pid_t thread)
{
    struct user_regs_struct registers;
    struct call call;
    if (tracee_get_registers(thread, &registers) && machine_get_call(thread, &registers, &call) &&
        call.result == -ERESTARTNOHAND)
        tracee_interrupt(thread);
}

static bool may_be_partly_done(const struct proc_call *call)
{
    switch (call->number) {
    case SYS_write:
    case SYS_sendto:
        return call->arguments[2] > PIPE_BUF;
    case SYS_writev:
    case SYS_sendmsg:
        return true;
    case SYS_recvfrom:
        return call->arguments[3] & MSG_WAITALL;
    case SYS_recvmsg:
        return call->arguments[2] & MSG_WAITALL;
    default:
        return false;
    }
}

/* gVisor has no such file, and it is closed to all but root once a process is not dumpable. */
static bool shows_calls(pid_t thread)
{
    AUTO_ARENA struct arena scratch = {0};
    return proc_read(&scratch, thread, "syscall").size > 0;
}

enum stop_cost restart_foresee(pid_t thread)
{
    struct proc_call call;
    if (!proc_read_call(thread, &call))
        return shows_calls(thread) ? STOP_IS_FREE : STOP_COST_UNKNOWN;
    const struct fragile_call *fragile = fragile_call_find(call.number);
    enum stop_cost cost = may_be_partly_done(&call)                         ? STOP_CUTS_TRANSFER
                          : fragile && has_timeout(fragile, call.arguments) ? STOP_RESETS_TIMEOUT
                                                                            : STOP_IS_FREE;
    /* A thread that has been stopped or killed has left its call already. */
    struct proc_stat stat;
    return cost != STOP_IS_FREE && proc_read_stat(thread, &stat) && stat.state == 'S'
               ? cost
               : STOP_IS_FREE;
}
