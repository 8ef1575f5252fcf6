#include "supervise/run/burst.h"

#include "base/clock.h"
#include "supervise/system.h"

#include <signal.h>
#include <sys/wait.h>

enum { WAKEUPS_PER_MS = 8, BURST_NS = 4 * 1000 * 1000 };

static volatile sig_atomic_t time_is_up;

/* The timer borrows SIGCHLD, the one signal that is not the command's. */
static void on_child_signal(UNUSED int number, siginfo_t *info, UNUSED void *context)
{
    if (info->si_code == SI_TIMER)
        time_is_up = true;
}

bool burst_begin(struct burst *burst)
{
    int64_t now = clock_monotonic_ms();
    if (now != burst->millisecond)
        *burst = (struct burst){.millisecond = now};
    struct sigevent tick = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCHLD};
    if (++burst->wakeups < WAKEUPS_PER_MS ||
        timer_create(CLOCK_MONOTONIC, &tick, &burst->timer) < 0)
        return false;

    time_is_up = false;
    struct sigaction action = {.sa_sigaction = on_child_signal,
                               .sa_flags = SA_SIGINFO | SA_NOCLDSTOP};
    sigaction(SIGCHLD, &action, NULL);
    signal_mask_one(SIG_UNBLOCK, SIGCHLD);
    /* It repeats, since a tick that comes just before waitpid() does not interrupt it. */
    struct timespec length = {.tv_nsec = BURST_NS};
    timer_settime(burst->timer, 0, &(struct itimerspec){length, length}, NULL);
    return true;
}

pid_t burst_wait(int *status, int options)
{
    return time_is_up ? -1 : waitpid(-1, status, options);
}

void burst_end(const struct burst *burst)
{
    timer_delete(burst->timer);
    signal_mask_one(SIG_BLOCK, SIGCHLD);
    signal(SIGCHLD, SIG_DFL);
}
