/*
 * The queue of triggers, and the few workers that examine them. Nothing is dropped: when an
 * inspection fails, a second worker gives a summary, and when that fails the supervisor writes one
 * line itself. A worker that has begun to deliver mostly waits, and makes room for the next.
 */
#include "base/clock.h"
#include "base/debug.h"
#include "supervise/request.h"
#include "supervise/run/state.h"
#include "supervise/system.h"

/* For making a summary, and for starting and ending a delivery. */
enum { MARGIN_MS = 2 * SECOND_MS };
/* A family's processes are watched at the same time, by workers that mostly sleep. */
enum { MOST_WATCHERS = 32 };

struct assignment {
    const struct supervisor *supervisor;
    const struct job *job;
};

static void trigger_free(struct trigger *trigger)
{
    buffer_free(&trigger->command_line);
    vector_free(&trigger->signals);
    free(trigger->findings);
    close_at(&trigger->panic_snapshot);
    /* Later workers have inherited the connection, so closing it would not end it. */
    shutdown(trigger->client, SHUT_RDWR);
    close_at(&trigger->client);
}

static void read_command_line(const struct supervisor *supervisor, struct trigger *trigger,
                              pid_t thread)
{
    AUTO_ARENA struct arena scratch = {0};
    buffer_add_slice(&trigger->command_line, proc_read(&scratch, thread, "cmdline"));
    if (trigger->command_line.size > 0 || !supervisor_is_command(supervisor, trigger->pid))
        return;
    for (char *const *word = supervisor->supervision->command; *word; word++)
        buffer_add_bytes(&trigger->command_line, *word, strlen(*word) + 1);
}

bool jobs_add(struct supervisor *supervisor, struct trigger trigger, pid_t thread)
{
    const struct tree_process *process = tree_find_process(&supervisor->tree, trigger.pid);
    trigger.is_command =
        supervisor_is_command(supervisor, trigger.pid) || (process && process->was_named);
    trigger.casualties = &supervisor->casualties;
    tree_describe(&supervisor->tree, &trigger, thread);
    if (trigger.kind != TRIGGER_REQUEST)
        trigger.detail = supervisor->supervision->detail;
    if (trigger.kind == TRIGGER_DEATH &&
        !supervisor->supervision->wants_death(supervisor->supervision->context, &trigger)) {
        trigger_free(&trigger);
        return false;
    }
    if (trigger_is_death(&trigger))
        read_command_line(supervisor, &trigger, thread);
    bool holds = trigger_is_death(&trigger) ? !trigger.unseen : trigger_is_precaution(&trigger);
    *vector_push(NULL, &supervisor->jobs) = (struct job){
        .trigger = trigger,
        .queued_at = clock_monotonic_ms(),
        .awaited = supervisor->command.phase == COMMAND_RUNNING && trigger.kind != TRIGGER_WATCH,
        .holding = holds && events_hold(supervisor, trigger.pid),
    };
    return true;
}

void jobs_list_family(const struct supervisor *supervisor, pid_list *family)
{
    pid_t command = supervisor->command.phase == COMMAND_RUNNING ? supervisor->command.pid : 0;
    proc_list_family(command, getpid(), family);
    if (family->count == 0 && command)
        vector_append(NULL, family, command);
}

bool jobs_spare_core(struct supervisor *supervisor, pid_t pid)
{
    if (!proc_is_dumping_core(pid))
        return false;
    bool is_news;
    map_insert(&supervisor->dumping, (uint64_t)pid, &is_news);
    if (is_news)
        complain_without_waiting("process %d has crashed and is writing a core dump. It is left "
                                 "to finish, and then reported.",
                                 pid);
    return true;
}

bool jobs_have_crash_of(const struct supervisor *supervisor, pid_t pid)
{
    vector_for_each (job, &supervisor->jobs)
        if (job->trigger.pid == pid && trigger_is_death(&job->trigger))
            return true;
    return false;
}

bool jobs_have_kind(const struct supervisor *supervisor, enum trigger_kind kind)
{
    vector_for_each (job, &supervisor->jobs)
        if (job->trigger.kind == kind)
            return true;
    return false;
}

void jobs_add_family(struct supervisor *supervisor, enum trigger_kind kind)
{
    AUTO_VECTOR pid_list family = {0};
    jobs_list_family(supervisor, &family);
    vector_for_each (pid, &family) {
        const struct tree_process *process = tree_find_process(&supervisor->tree, *pid);
        bool skipped = (kind == TRIGGER_WATCH && !process) || jobs_have_crash_of(supervisor, *pid);
        if (!skipped && proc_live_thread(*pid) && !jobs_spare_core(supervisor, *pid))
            jobs_add(supervisor, trigger_of(kind, *pid), 0);
    }
    *vector_push(NULL, &supervisor->jobs) =
        (struct job){.trigger = trigger_of(kind, supervisor->command.pid), .concluding = true};
}

static enum outcome work(int channel, void *context)
{
    const struct assignment *assignment = context;
    const struct supervisor *supervisor = assignment->supervisor;
    const struct supervision *supervision = supervisor->supervision;
    const struct job *job = assignment->job;
    streams_reopen(&supervisor->streams);
    if (job->concluding)
        return supervision->conclude(supervision->context, job->trigger.kind);
    if (job->summarizing)
        return supervision->summarize(supervision->context, &job->trigger, job->failure.message);

    const struct tree_process *process = tree_find_process(&supervisor->tree, job->trigger.pid);
    struct holder holder =
        process ? (struct holder){process->pid, channel, process->memory, process->maps}
                : holder_alone(job->trigger.pid);
    return supervision->examine(supervision->context, &job->trigger, &holder);
}

/* Releasing may queue further jobs, which moves them all. */
static void job_release(struct supervisor *supervisor, size_t index)
{
    struct job *job = &supervisor->jobs.items[index];
    if (EXCHANGE(job->holding, false))
        events_release(supervisor, job->trigger.pid);
}

static void job_end(struct supervisor *supervisor, size_t index)
{
    job_release(supervisor, index);
    struct job *job = &supervisor->jobs.items[index];
    struct trigger *trigger = &job->trigger;
    if (trigger->stays_held)
        supervisor->growth.held_ms += clock_monotonic_ms() - job->queued_at;
    if (trigger->is_command && trigger_is_death(trigger))
        timeout_await_exit(supervisor);
    trigger_free(trigger);
    vector_remove(&supervisor->jobs, index, 1);
}

/* A full pipe on standard error may be why the workers stalled, and must not stall the tree. */
static void say_last_words(const struct job *job)
{
    const struct trigger *trigger = &job->trigger;
    /* Nothing masks this line, and a process's title may hold its arguments. */
    struct slice program = slice_before(slice_of(trigger->command_line.data), " ");
    if (trigger_is_precaution(trigger))
        debug("run", "there is no snapshot: %s", job->failure.message);
    else if (trigger->kind == TRIGGER_REQUEST)
        request_refuse(trigger->client, job->failure.message);
    else if (trigger_is_death(trigger) && WIFSIGNALED(trigger->status))
        complain_without_waiting(
            "%.*s (pid %d) died of SIG%s, and there may be no report: %s", SLICE_ARGUMENTS(program),
            trigger->pid, sigabbrev_np(WTERMSIG(trigger->status)) ?: "RT", job->failure.message);
    else
        complain_without_waiting("process %d could not be examined: %s", trigger->pid,
                                 job->failure.message);
}

static void job_fail(struct supervisor *supervisor, size_t index, const struct error *failure)
{
    struct job *job = &supervisor->jobs.items[index];
    if (!job->summarizing)
        job->failure = *failure;
    if (!job->summarizing && !job->delivering && trigger_is_death(&job->trigger) &&
        WIFSIGNALED(job->trigger.status)) {
        job->summarizing = true;
        job_release(supervisor, index);
    } else {
        say_last_words(job);
        job_end(supervisor, index);
    }
}

static bool job_start(struct supervisor *supervisor, struct job *job, struct error *error)
{
    int64_t limit = supervisor->supervision->deadline_ms;
    if (job->summarizing)
        limit = supervisor->supervision->delivery_ms + MARGIN_MS;
    else if (trigger_is_death(&job->trigger) && clock_ms_until(job->queued_at + limit) == 0)
        return error_set(error, "too many processes crashed at once to examine each in time");
    else if (!trigger_is_death(&job->trigger))
        limit += job->trigger.detail.observe_ms;

    if (!worker_start(&job->worker, limit, work, &(struct assignment){supervisor, job}, error))
        return false;
    inbox_add_worker(&supervisor->inbox, job->worker.pid);
    inbox_add_socket(job->worker.channel);
    return true;
}

/* It is not waited for: one that is stuck in the kernel may never end. */
static void abandon_overdue_workers(struct supervisor *supervisor)
{
    for (size_t i = supervisor->jobs.count; i-- > 0;) {
        struct worker *worker = &supervisor->jobs.items[i].worker;
        if (worker->pid && clock_ms_until(worker->deadline) == 0) {
            struct error failure;
            worker_abandon(worker, &failure);
            job_fail(supervisor, i, &failure);
        }
    }
}

static bool builds_on(const struct job *job, const struct job *earlier)
{
    if (job->concluding)
        return earlier->trigger.kind == job->trigger.kind;
    return earlier->trigger.kind == TRIGGER_GROWTH && job->trigger.status == SIGKILL;
}

static bool job_may_start(const struct supervisor *supervisor, const struct job *job)
{
    bool dying = trigger_is_death(&job->trigger);
    size_t working = 0;
    vector_for_each (other, &supervisor->jobs) {
        if (other < job && builds_on(job, other))
            return false;
        working +=
            other->worker.pid && !other->delivering && trigger_is_death(&other->trigger) == dying;
        if (working == (dying ? supervisor->worker_limit : MOST_WATCHERS))
            return false;
    }
    return true;
}

void jobs_advance(struct supervisor *supervisor)
{
    abandon_overdue_workers(supervisor);
    for (size_t i = 0; i < supervisor->jobs.count;) {
        struct job *job = &supervisor->jobs.items[i];
        struct error failure;
        if (job->worker.pid || !job_may_start(supervisor, job) ||
            job_start(supervisor, job, &failure))
            i++;
        else
            job_fail(supervisor, i, &failure);
    }
}

static void job_serve(struct supervisor *supervisor, size_t index)
{
    struct job *job = &supervisor->jobs.items[index];
    switch (worker_receive(job->worker.channel)) {
    case WORKER_HAS_HUNG_UP:
        close(TAKE_FD(job->worker.channel));
        inbox_expect(&supervisor->inbox, job->worker.pid);
        break;
    case WORKER_HOLDS:
        job->holding = job->holding || events_hold(supervisor, job->trigger.pid);
        hold_answer(job->worker.channel, job->trigger.pid);
        break;
    case WORKER_RELEASES:
        if (job->trigger.kind != TRIGGER_UNWINDING && !trigger_is_death(&job->trigger) &&
            !job->trigger.stays_held)
            job_release(supervisor, index);
        break;
    case WORKER_DELIVERS:
        job->delivering = true;
        worker_allow_delivery(&job->worker, supervisor->supervision->delivery_ms + MARGIN_MS);
        break;
    }
}

void jobs_serve(struct supervisor *supervisor)
{
    for (size_t i = 0; i < supervisor->jobs.count; i++) {
        const struct worker *worker = &supervisor->jobs.items[i].worker;
        if (worker->pid && socket_await_input(worker->channel, 0)) {
            job_serve(supervisor, i);
            inbox_ring(); /* for its next message, which may have come with this one */
        }
    }
}

bool jobs_reap(struct supervisor *supervisor, pid_t pid, int status)
{
    for (size_t i = 0; i < supervisor->jobs.count; i++) {
        if (supervisor->jobs.items[i].worker.pid != pid)
            continue;
        struct job *job = &supervisor->jobs.items[i];
        enum outcome outcome;
        struct error failure;
        if (worker_finish(&job->worker, status, &outcome, &failure)) {
            supervisor->has_failed |= outcome == OUTCOME_FAILED && trigger_is_death(&job->trigger);
            job_end(supervisor, i);
        } else {
            job_fail(supervisor, i, &failure);
        }
        return true;
    }
    return false;
}
