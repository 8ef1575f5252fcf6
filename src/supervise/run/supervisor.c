#include "base/clock.h"
#include "base/file.h"
#include "supervise/request.h"
#include "supervise/run/state.h"
#include "supervise/system.h"

#include <sched.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>

/* Two, so that one which stalls holds up no other; few, since each may read a large debug file. */
enum { FEWEST_WORKERS = 2, MOST_WORKERS = 4 };
enum { MOST_ASKERS = 16 };
/* Most commands have ended by then. */
enum { FIRST_MEMORY_LOOK_MS = 5 };

static size_t choose_worker_limit(void)
{
    cpu_set_t cpus;
    int count = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : MOST_WORKERS;
    return (size_t)MIN(MAX(count, FEWEST_WORKERS), MOST_WORKERS);
}

static int64_t time_after(int64_t duration)
{
    return duration > 0 ? clock_monotonic_ms() + duration : 0;
}

static bool introduce_self(const struct link *link)
{
    AUTO_ARENA struct arena scratch = {0};
    struct introduction self = {.pid = getpid()};
    snprintf(self.folder.text, sizeof self.folder.text, "/proc/%s",
             file_read_link(&scratch, AT_FDCWD, "/proc/self") ?: "self");
    return link_send(link, &self);
}

/* The supervisor may keep two descriptors for each process of the tree. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static void handle_death(struct supervisor *supervisor, struct notice death)
{
    pid_t forker = 0;
    if (!jobs_reap(supervisor, death.id, death.status) &&
        !screenings_reap(supervisor, death.id, death.status)) {
        forker = tree_forker_among_threads(&supervisor->tree, death.id);
        events_handle_death(supervisor, death.id, death.status);
    }
    if (command_keep_zombie(supervisor, death))
        return;

    /*
     * Reaping wakes the thread that forked with a SIGCHLD, even one that it ignores. If another
     * thread takes that first, its call fails with EINTR and no stop lets us undo that. So here is
     * a stop.
     */
    bool needs_stop = forker && restart_is_woken_in_vain(forker, SIGCHLD);
    inbox_reap(&supervisor->inbox, death.id);
    if (needs_stop)
        tracee_interrupt(forker);
}

/* Stops come first: while the thread that forked is stopped, SIGCHLD would wake another. */
static void handle_notices(struct supervisor *supervisor)
{
    vector_for_each (stop, &supervisor->inbox.stops)
        events_handle_stop(supervisor, stop->id, stop->status);
    vector_for_each (death, &supervisor->inbox.deaths)
        handle_death(supervisor, *death);
    /* A thread that calls exec changes its id, and says so only if it lives to its next stop. */
    if (EXCHANGE(supervisor->inbox.childless, false))
        tree_free(&supervisor->tree);
}

static void hear_asker(struct supervisor *supervisor, int asker)
{
    struct trigger trigger;
    if (!request_receive(asker, &trigger)) {
        close(asker);
    } else if (supervisor->timeout.phase == TIMEOUT_PENDING &&
               tree_find_process(&supervisor->tree, trigger.pid)) {
        jobs_add(supervisor, trigger, 0);
    } else {
        request_refuse(asker, "its supervisor no longer traces it");
        close(asker);
    }
}

/* Of too many that say nothing, the oldest makes room. */
static void serve_askers(struct supervisor *supervisor)
{
    int newcomer = request_accept(supervisor->listener);
    if (newcomer >= 0) {
        vector_append(NULL, &supervisor->askers, newcomer);
        inbox_add_socket(newcomer);
    }
    for (size_t i = supervisor->askers.count; i-- > 0;) {
        int asker = supervisor->askers.items[i];
        if (socket_await_input(asker, 0) || (i == 0 && supervisor->askers.count > MOST_ASKERS)) {
            vector_remove(&supervisor->askers, i, 1);
            hear_asker(supervisor, asker);
        }
    }
    if (socket_await_input(supervisor->listener, 0))
        inbox_ring();
}

static void serve_sockets(struct supervisor *supervisor)
{
    jobs_serve(supervisor);
    serve_askers(supervisor);
    while (socket_await_input(supervisor->link.socket, 0))
        command_hear_relay(supervisor);
}

static void watch_advance(struct supervisor *supervisor)
{
    if (!supervisor->watch_due || clock_ms_until(supervisor->watch_due) > 0)
        return;
    supervisor->watch_due = time_after(supervisor->supervision->watch_ms);
    if (supervisor->jobs.count == 0 && supervisor->timeout.phase == TIMEOUT_PENDING)
        jobs_add_family(supervisor, TRIGGER_WATCH);
}

bool supervisor_has_work(const struct supervisor *supervisor)
{
    if (supervisor->inbox.interrupted) /* each of these may hold a process */
        return supervisor->jobs.count > 0 || supervisor->screenings.count > 0;
    if (supervisor->timeout.phase != TIMEOUT_PENDING)
        return supervisor->timeout.phase != TIMEOUT_OVER;
    return supervisor->command.phase == COMMAND_RUNNING || supervisor->jobs.count > 0 ||
           supervisor->tree.threads.count > 0;
}

static int64_t next_duty(const struct supervisor *supervisor)
{
    int64_t next = deadline_earlier(supervisor->timeout.due, supervisor->watch_due);
    next = deadline_earlier(next, supervisor->command.look_due);
    next = deadline_earlier(next, growth_next_duty(supervisor));
    vector_for_each (job, &supervisor->jobs)
        next = deadline_earlier(next, job->worker.deadline);
    vector_for_each (screening, &supervisor->screenings)
        next = deadline_earlier(next, screening->worker.deadline);
    return next;
}

/* With the privilege for this, it outlives even a control group that is killed as one. */
static void prepare_to_trace(struct supervisor *supervisor)
{
    raise_descriptor_limit();
    proc_adjust_own_oom_score("-1000");
    supervisor->worker_limit = choose_worker_limit();
    supervisor->listener = request_listen();
}

static void supervise(struct supervisor *supervisor)
{
    inbox_add_socket(supervisor->listener);
    supervisor->timeout.due = time_after(supervisor->supervision->timeout_ms);
    supervisor->watch_due = time_after(supervisor->supervision->watch_ms);
    supervisor->growth.look_due = time_after(FIRST_MEMORY_LOOK_MS);
    while (supervisor_has_work(supervisor)) {
        inbox_wait(&supervisor->inbox, &supervisor->tree.threads, next_duty(supervisor));
        handle_notices(supervisor);
        if (supervisor->inbox.rang)
            serve_sockets(supervisor);
        screenings_advance(supervisor);
        watch_advance(supervisor);
        growth_advance(supervisor);
        jobs_advance(supervisor);
        timeout_advance(supervisor);
        command_advance(supervisor);
    }
    supervisor->supervision->settle(supervisor->supervision->context);
}

static void supervisor_free(struct supervisor *supervisor)
{
    inbox_close(&supervisor->inbox);
    streams_free(&supervisor->streams);
    tree_free(&supervisor->tree);
    program_cache_free(&supervisor->programs);
    aside_free(supervisor);
    map_free(&supervisor->dumping);
    vector_free(&supervisor->askers);
    vector_free(&supervisor->jobs);
    vector_free(&supervisor->casualties);
    vector_free(&supervisor->screenings);
}

void supervisor_main(const struct supervision *supervision, struct link link,
                     struct program_cache programs)
{
    AUTO(supervisor_free)
    struct supervisor supervisor = {.supervision = supervision, .link = link, .programs = programs};
    inbox_open(&supervisor.inbox);
    if (!introduce_self(&link))
        return;
    prctl(PR_SET_NAME, SUPERVISOR_NAME);
    bool has_proc = proc_ensure_mounted();
    streams_close_inherited();
    supervisor.streams = streams_find(link.socket);
    prepare_to_trace(&supervisor);
    if (command_take(&supervisor, has_proc))
        supervise(&supervisor);
}

/* A tracer that is suspended would hold up its tracees, so Ctrl-Z is among what stays blocked. */
static void take_over_signals(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    signal(SIGCHLD, SIG_DFL);
    inbox_add_interruption(SIGINT);
    inbox_add_interruption(SIGQUIT);
    inbox_add_interruption(SIGTERM);
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN) /* as nohup has it */
        inbox_add_interruption(SIGHUP);
}

bool supervisor_adopt(const struct supervision *supervision, const pid_list *pids,
                      bool with_children)
{
    AUTO(supervisor_free)
    struct supervisor supervisor = {
        .supervision = supervision,
        .link.socket = -1,
        .command = {.pid = pids->items[0], .pidfd = -1, .phase = COMMAND_RELEASED},
    };
    take_over_signals();
    inbox_open(&supervisor.inbox);
    prepare_to_trace(&supervisor);
    vector_for_each (pid, pids)
        adopt_process(&supervisor, *pid, with_children);
    if (supervisor.tree.processes.count > 0 && isatty(STDERR_FILENO))
        complain("waiting for a crash. Ctrl-C leaves the process running as it was.");
    supervise(&supervisor);
    adopt_prepare_to_leave(&supervisor);
    return !supervisor.has_failed;
}
