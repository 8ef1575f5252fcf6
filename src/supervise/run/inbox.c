#include "supervise/run/inbox.h"

#include "base/clock.h"
#include "supervise/system.h"

#include <fcntl.h>
#include <sys/time.h>
#include <sys/wait.h>

enum {
    SMALL_TREE = 48,
    /* The kernel lists stops in a fixed order, which a busy thread would hog. */
    FAIRNESS_INTERVAL = 8,
    /* Sweeps take at most one part of the time in so many. */
    SWEEP_SHARE = 16,
    /* After finding this many, it is quicker to ask each by id than to walk the list for each. */
    WALKS_PER_SWEEP = 4,
};

static const int bells[] = {SIGIO, SIGALRM};
static volatile sig_atomic_t has_rung, was_interrupted;

/* 0 for never. Unlike a timer of timer_create(), this one needs no room under `ulimit -i`. */
static void ring_after(int64_t ms)
{
    struct timeval once = {ms / SECOND_MS, ms % SECOND_MS * 1000};
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = once}, NULL);
}

/* It rings again soon, since a signal that comes just before a wait does not interrupt it. */
static void on_ring(UNUSED int signal)
{
    has_rung = true;
    ring_after(1);
}

static void on_interruption(int signal)
{
    was_interrupted = true;
    on_ring(signal);
}

static void listen_for(int signal, void (*handler)(int))
{
    sigaction(signal, &(struct sigaction){.sa_handler = handler}, NULL);
    signal_mask_one(SIG_UNBLOCK, signal);
}

static void set_alarm(struct inbox *inbox, int64_t deadline)
{
    ring_after(deadline ? MAX(deadline - clock_monotonic_ms(), 1) : 0);
    inbox->alarm_at = deadline;
}

void inbox_open(struct inbox *inbox)
{
    *inbox = (struct inbox){0};
    array_for_each (bell, bells)
        listen_for(*bell, on_ring);
}

void inbox_close(struct inbox *inbox)
{
    array_for_each (bell, bells)
        signal_mask_one(SIG_BLOCK, *bell);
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

void inbox_add_interruption(int signal)
{
    listen_for(signal, on_interruption);
}

void inbox_add_worker(struct inbox *inbox, pid_t pid)
{
    map_insert(&inbox->workers, (uint64_t)pid, NULL);
}

void inbox_expect(struct inbox *inbox, pid_t id)
{
    size_t place = 0;
    while (place < COUNT_OF(inbox->recent) - 1 && inbox->recent[place] != id)
        place++;
    memmove(inbox->recent + 1, inbox->recent, place * sizeof id);
    inbox->recent[0] = id;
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

/* A lone stop takes two calls. Now and then, and before any death, all stops are taken. */
static void wait_for_any(struct inbox *inbox)
{
    siginfo_t first = {0};
    int options = WEXITED | WNOWAIT | __WALL | (has_rung ? WNOHANG : 0);
    inbox->childless = waitid(P_ALL, 0, &first, options) < 0 && errno == ECHILD;
    if (first.si_code == CLD_TRAPPED && ++inbox->waits % FAIRNESS_INTERVAL != 0) {
        take_stop(inbox, first.si_pid);
        return;
    }
    while (take_stop(inbox, 0))
        continue;
    if (first.si_code == CLD_TRAPPED)
        first = peek(0);
    note_death(inbox, &first);
}

static void check(struct inbox *inbox, pid_t id)
{
    siginfo_t info = peek(id);
    if (info.si_code == CLD_TRAPPED)
        take_stop(inbox, id);
    else
        note_death(inbox, &info);
}

static void check_all(struct inbox *inbox, const struct map *ids)
{
    map_for_each (entry, ids)
        check(inbox, (pid_t)entry->number);
}

static void sweep(struct inbox *inbox, const struct map *tracees)
{
    int64_t start = clock_monotonic_ms();
    siginfo_t found = peek(0);
    for (int walks = 1; walks < WALKS_PER_SWEEP && found.si_code == CLD_TRAPPED; walks++) {
        take_stop(inbox, found.si_pid);
        found = peek(0);
    }
    if (found.si_pid) {
        check_all(inbox, tracees);
        check_all(inbox, &inbox->workers);
        uint64_t id = (uint64_t)found.si_pid;
        if (!map_find(tracees, id) && !map_find(&inbox->workers, id))
            check(inbox, found.si_pid);
    }
    int64_t end = clock_monotonic_ms();
    inbox->next_sweep = end + 1 + (end - start) * SWEEP_SHARE;
    inbox->needs_sweep = found.si_pid && found.si_pid != inbox->unreaped;
}

/* Each SIGCHLD may have hidden others, so a sweep follows in due time. */
static void wait_by_id(struct inbox *inbox, const struct map *tracees)
{
    sigset_t child = signal_set_of(SIGCHLD);
    siginfo_t info;
    if (sigtimedwait(&child, &info, has_rung ? &(struct timespec){0} : NULL) > 0) {
        inbox_expect(inbox, info.si_pid);
        inbox->needs_sweep = true;
    }
    if (inbox->needs_sweep && clock_ms_until(inbox->next_sweep) == 0) {
        sweep(inbox, tracees);
    } else {
        array_for_each (recent, inbox->recent)
            if (*recent)
                check(inbox, *recent);
    }
    vector_for_each (stop, &inbox->stops)
        inbox_expect(inbox, stop->id);
}

void inbox_wait(struct inbox *inbox, const struct map *tracees, int64_t deadline)
{
    /* A wait for any child would end at once with no child, or with a dead one. */
    bool by_id = tracees->count == 0 || tracees->count > SMALL_TREE || inbox->unreaped;
    if (by_id && inbox->needs_sweep)
        deadline = deadline_earlier(deadline, inbox->next_sweep);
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
    inbox->interrupted = was_interrupted;
}
