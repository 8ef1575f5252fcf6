#include "supervise/run/inbox.h"

#include "base/clock.h"
#include "supervise/system.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <time.h>

enum {
    SMALL_TREE = 48,
    /* A sweep takes about a quarter of the interval that this gives. */
    TRACEES_PER_SWEEP_MS = 1000,
};

static timer_t alarm_timer;
static volatile sig_atomic_t has_rung;

/* It rings again soon, since a signal that comes just before a wait does not interrupt it. */
static void on_ring(UNUSED int signal)
{
    has_rung = true;
    timer_settime(alarm_timer, 0, &(struct itimerspec){.it_value = clock_timespec(1)}, NULL);
}

static void set_alarm(struct inbox *inbox, int64_t deadline)
{
    struct itimerspec once = {.it_value = clock_timespec(deadline)};
    timer_settime(alarm_timer, TIMER_ABSTIME, &once, NULL);
    inbox->alarm_at = deadline;
}

bool inbox_open(struct inbox *inbox)
{
    *inbox = (struct inbox){0};
    struct sigevent ring = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGIO};
    if (timer_create(CLOCK_MONOTONIC, &ring, &alarm_timer) < 0)
        return false;
    sigaction(SIGIO, &(struct sigaction){.sa_handler = on_ring}, NULL);
    signal_mask_one(SIG_UNBLOCK, SIGIO);
    return true;
}

void inbox_close(struct inbox *inbox)
{
    signal_mask_one(SIG_BLOCK, SIGIO);
    vector_free(&inbox->stops);
    vector_free(&inbox->deaths);
    map_free(&inbox->workers);
}

void inbox_ring(void)
{
    has_rung = true;
}

void inbox_add_socket(int socket)
{
    fcntl(socket, F_SETOWN, getpid());
    fcntl(socket, F_SETFL, fcntl(socket, F_GETFL) | O_ASYNC);
    inbox_ring(); /* it may have input already */
}

void inbox_add_worker(struct inbox *inbox, pid_t pid)
{
    map_insert(&inbox->workers, (uint64_t)pid, NULL);
}

void inbox_expect(struct inbox *inbox, pid_t id)
{
    array_for_each (recent, inbox->recent)
        if (*recent == id)
            return;
    inbox->recent[inbox->next_recent++ % COUNT_OF(inbox->recent)] = id;
}

void inbox_reap(struct inbox *inbox, pid_t id)
{
    waitpid(id, NULL, WNOHANG | __WALL);
    map_remove(&inbox->workers, (uint64_t)id);
}

/* Asks after one id, or with 0 after any. `si_pid` is 0 if there is nothing. */
static siginfo_t ask(pid_t id, int options)
{
    siginfo_t info = {0};
    waitid(id ? P_PID : P_ALL, (id_t)id, &info, options | __WALL);
    return info;
}

static siginfo_t peek(pid_t id)
{
    return ask(id, WEXITED | WNOHANG | WNOWAIT); /* a tracee's stop always shows */
}

static bool take_stop(struct inbox *inbox, pid_t id)
{
    siginfo_t info = ask(id, WSTOPPED | WNOHANG);
    if (info.si_code == CLD_TRAPPED)
        *vector_push(NULL, &inbox->stops) =
            (struct notice){info.si_pid, W_STOPCODE(info.si_status)};
    return info.si_pid != 0;
}

static void note_death(struct inbox *inbox, const siginfo_t *info)
{
    int status = info->si_code == CLD_EXITED ? W_EXITCODE(info->si_status, 0) : info->si_status;
    if (info->si_pid && info->si_code != CLD_TRAPPED && info->si_pid != inbox->unreaped)
        *vector_push(NULL, &inbox->deaths) = (struct notice){info->si_pid, status};
}

/* All stops are taken first: the kernel lists them in a fixed order, which a busy thread would hog.
 */
static void wait_for_any(struct inbox *inbox)
{
    if (!has_rung)
        ask(0, WEXITED | WNOWAIT);
    while (take_stop(inbox, 0))
        continue;
    siginfo_t info = peek(0);
    note_death(inbox, &info);
}

static void check(struct inbox *inbox, pid_t id)
{
    siginfo_t info = peek(id);
    if (info.si_code == CLD_TRAPPED)
        take_stop(inbox, id);
    else
        note_death(inbox, &info);
}

static void sweep(struct inbox *inbox, const struct map *tracees)
{
    pid_t first = peek(0).si_pid;
    if (!first)
        return;
    map_for_each (entry, tracees)
        check(inbox, (pid_t)entry->number);
    map_for_each (entry, &inbox->workers)
        check(inbox, (pid_t)entry->number);
    if (!map_find(tracees, (uint64_t)first) && !map_find(&inbox->workers, (uint64_t)first))
        check(inbox, first);
}

/* Whatever is found may have hidden something else, so a sweep follows in due time. */
static void wait_by_id(struct inbox *inbox, const struct map *tracees)
{
    sigset_t child = signal_set_of(SIGCHLD);
    siginfo_t info;
    bool signalled = sigtimedwait(&child, &info, has_rung ? &(struct timespec){0} : NULL) > 0;
    if (signalled && info.si_pid)
        inbox_expect(inbox, info.si_pid);

    if (inbox->sweep_due && clock_ms_until(inbox->sweep_due) == 0) {
        sweep(inbox, tracees);
        inbox->swept_at = clock_monotonic_ms();
        inbox->sweep_due = 0;
    } else {
        array_for_each (recent, inbox->recent)
            if (*recent)
                check(inbox, *recent);
    }
    if (signalled || inbox->stops.count > 0 || inbox->deaths.count > 0)
        inbox->sweep_due = inbox->swept_at + 1 + (int64_t)tracees->count / TRACEES_PER_SWEEP_MS;
}

void inbox_wait(struct inbox *inbox, const struct map *tracees, int64_t deadline)
{
    /* A wait for any child would end at once with no child, or with a dead one. */
    bool by_id = tracees->count == 0 || tracees->count > SMALL_TREE || inbox->unreaped;
    if (by_id)
        deadline = deadline_earlier(deadline, inbox->sweep_due);
    if (deadline != inbox->alarm_at)
        set_alarm(inbox, deadline);

    inbox->stops.count = inbox->deaths.count = 0;
    if (by_id)
        wait_by_id(inbox, tracees);
    else
        wait_for_any(inbox);

    inbox->rang = has_rung;
    if (inbox->rang) {
        set_alarm(inbox, 0);
        has_rung = false;
    }
}
