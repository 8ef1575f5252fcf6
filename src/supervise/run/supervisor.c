#include "base/clock.h"
#include "supervise/request.h"
#include "supervise/run/launch.h"
#include "supervise/run/state.h"

#include <poll.h>
#include <sched.h>
#include <sys/wait.h>

/* Two, so that one which stalls holds up no other; few, since each may read a large debug file. */
enum { FEWEST_WORKERS = 2, MOST_WORKERS = 4 };
enum { POLL_SIGNALS, POLL_LISTENER, POLL_WORKERS, POLL_LIMIT = POLL_WORKERS + MOST_WORKERS };

/* WUNTRACED is for a command that is not traced. */
enum { ANY_EVENT = __WALL | WUNTRACED };

struct wait_result {
    pid_t id;
    int status;
};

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

/* 0 stands for never. */
static int64_t earlier(int64_t a, int64_t b)
{
    return a && b ? MIN(a, b) : a + b;
}

static int ms_until_next_duty(const struct supervisor *supervisor)
{
    int64_t next = earlier(supervisor->relay.stop_at, supervisor->timeout.due);
    next = earlier(next, supervisor->watch_due);
    vector_for_each (job, &supervisor->jobs)
        next = earlier(next, job->worker.deadline);
    return next ? clock_ms_until(next) : -1;
}

static void handle_event(struct supervisor *supervisor, struct wait_result event)
{
    if (event.id != supervisor->relay.witness.pid && !jobs_reap(supervisor, event.id, event.status))
        events_handle(supervisor, event.id, event.status);
}

/* Collects first: the kernel lists its events in a fixed order, and a busy thread would hog it. */
static void handle_events(struct supervisor *supervisor)
{
    AUTO_VECTOR VECTOR(struct wait_result) events = {0};
    for (struct wait_result event;
         (event.id = waitpid(-1, &event.status, WNOHANG | ANY_EVENT)) > 0;)
        vector_append(NULL, &events, event);
    vector_for_each (event, &events)
        handle_event(supervisor, *event);
}

static bool has_only_events(const struct supervisor *supervisor)
{
    return supervisor->jobs.count == 0 && !supervisor->command.ended;
}

static void handle_burst(struct supervisor *supervisor)
{
    if (!has_only_events(supervisor) || !burst_begin(&supervisor->burst))
        return;
    for (struct wait_result event;
         has_only_events(supervisor) && (event.id = burst_wait(&event.status, ANY_EVENT)) > 0;)
        handle_event(supervisor, event);
    burst_end(&supervisor->burst);
}

static void accept_request(struct supervisor *supervisor)
{
    struct subject subject;
    if (!request_accept(supervisor->listener, &subject))
        return;
    if (!supervisor->closing && tree_find_process(&supervisor->tree, subject.pid)) {
        jobs_add(supervisor, subject, 0);
    } else {
        request_refuse(subject.client, "its supervisor no longer traces it");
        close(subject.client);
    }
}

static void await_and_serve(struct supervisor *supervisor)
{
    struct pollfd sources[POLL_LIMIT] = {
        [POLL_SIGNALS] = {.fd = supervisor->relay.signals, .events = POLLIN},
        [POLL_LISTENER] = {.fd = supervisor->listener, .events = POLLIN},
    };
    nfds_t count = POLL_WORKERS;
    vector_for_each (job, &supervisor->jobs)
        if (job->worker.pid)
            sources[count++] = (struct pollfd){.fd = job->worker.channel, .events = POLLIN};
    poll(sources, count, ms_until_next_duty(supervisor));

    for (nfds_t i = POLL_WORKERS; i < count; i++)
        if (sources[i].revents)
            jobs_serve(supervisor, sources[i].fd);
    if (sources[POLL_LISTENER].revents)
        accept_request(supervisor);
    if (sources[POLL_SIGNALS].revents) {
        relay_signals(&supervisor->relay);
        handle_burst(supervisor);
        handle_events(supervisor);
    }
}

static void watch_advance(struct supervisor *supervisor)
{
    if (!supervisor->watch_due || clock_ms_until(supervisor->watch_due) > 0)
        return;
    supervisor->watch_due = time_after(supervisor->supervision->watch_ms);
    if (supervisor->jobs.count == 0 && !supervisor->closing)
        jobs_add_family(supervisor, OCCASION_WATCH);
}

/* Takes up the crashes so far, but no later ones: a daemon may crash for ever. */
static void begin_closing(struct supervisor *supervisor)
{
    handle_events(supervisor);
    supervisor->closing = true;
    if (supervisor->timeout.phase == TIMEOUT_PENDING)
        supervisor->timeout.due = 0;
}

static bool is_finished(const struct supervisor *supervisor)
{
    if (supervisor->timeout.phase != TIMEOUT_PENDING)
        return supervisor->timeout.phase == TIMEOUT_OVER;
    return supervisor->command.ended && supervisor->jobs.count == 0;
}

static void supervise(struct supervisor *supervisor)
{
    while (!is_finished(supervisor)) {
        await_and_serve(supervisor);
        if (supervisor->command.ended && !supervisor->closing)
            begin_closing(supervisor);
        watch_advance(supervisor);
        jobs_advance(supervisor);
        timeout_advance(supervisor);
        relay_follow_stop(&supervisor->relay);
    }
}

int supervisor_run(const struct supervision *supervision)
{
    struct launch launch;
    struct error error;
    if (!launch_prepare(supervision, &launch, &error)) {
        complain("%s", error.message);
        return EXIT_CANNOT_SUPERVISE;
    }

    struct supervisor supervisor = {
        .supervision = supervision,
        .command = {.pid = launch.pid, .traced = launch.traced},
        .worker_limit = choose_worker_limit(),
        .timeout.due = time_after(supervision->timeout_ms),
        .watch_due = time_after(supervision->watch_ms),
    };
    relay_open(&supervisor.relay, launch.pid, launch.signals);
    supervisor.listener = request_listen();
    launch_release(&launch);

    supervise(&supervisor);

    /* When the supervisor ends, the kernel lets go of whatever the command has left running. */
    close_at(&supervisor.listener);
    relay_close(&supervisor.relay);
    tree_free(&supervisor.tree);
    vector_free(&supervisor.jobs);
    return supervisor.timeout.phase == TIMEOUT_OVER ? EXIT_TIMED_OUT
                                                    : relay_end(supervisor.command.status);
}
