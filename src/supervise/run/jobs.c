/*
 * The queue of subjects, and the few workers that examine them. Nothing is dropped: when an
 * examination fails, a second worker gives a summary, and when that fails the supervisor writes one
 * line itself. A worker that has begun to deliver mostly waits, and makes room for the next.
 */
#include "base/clock.h"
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

static void subject_free(struct subject *subject)
{
    buffer_free(&subject->command_line);
    vector_free(&subject->signals);
    free(subject->findings);
    /* Later workers have inherited the connection, so closing it would not end it. */
    shutdown(subject->client, SHUT_RDWR);
    close_at(&subject->client);
}

static void read_command_line(const struct supervisor *supervisor, struct subject *subject,
                              pid_t thread)
{
    AUTO_ARENA struct arena scratch = {0};
    buffer_add_slice(&subject->command_line, proc_read(&scratch, thread, "cmdline"));
    if (subject->command_line.size > 0 || !subject->is_command)
        return;
    for (char *const *word = supervisor->supervision->command; *word; word++)
        buffer_add_bytes(&subject->command_line, *word, strlen(*word) + 1);
}

bool jobs_add(struct supervisor *supervisor, struct subject subject, pid_t thread)
{
    subject.is_command = supervisor_is_command(supervisor, subject.pid);
    subject.casualties = &supervisor->casualties;
    tree_describe(&supervisor->tree, &subject, thread);
    if (subject.occasion != OCCASION_REQUEST)
        subject.detail = supervisor->supervision->detail;
    if (subject.occasion == OCCASION_DEATH &&
        !supervisor->supervision->wants_death(supervisor->supervision->context, &subject)) {
        subject_free(&subject);
        return false;
    }
    if (subject_is_dying(&subject))
        read_command_line(supervisor, &subject, thread);
    *vector_push(NULL, &supervisor->jobs) = (struct job){
        .subject = subject,
        .queued_at = clock_monotonic_ms(),
        .awaited =
            supervisor->command.phase == COMMAND_RUNNING && subject.occasion != OCCASION_WATCH,
        .holding =
            subject_is_dying(&subject) && !subject.unseen && events_hold(supervisor, subject.pid),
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
        if (job->subject.pid == pid && subject_is_dying(&job->subject))
            return true;
    return false;
}

bool jobs_have_occasion(const struct supervisor *supervisor, enum occasion occasion)
{
    vector_for_each (job, &supervisor->jobs)
        if (job->subject.occasion == occasion)
            return true;
    return false;
}

void jobs_add_family(struct supervisor *supervisor, enum occasion occasion)
{
    AUTO_VECTOR pid_list family = {0};
    jobs_list_family(supervisor, &family);
    vector_for_each (pid, &family) {
        const struct tree_process *process = tree_find_process(&supervisor->tree, *pid);
        bool skipped =
            (occasion == OCCASION_WATCH && !process) || jobs_have_crash_of(supervisor, *pid);
        if (!skipped && proc_live_thread(*pid) && !jobs_spare_core(supervisor, *pid))
            jobs_add(supervisor, subject_of(occasion, *pid), 0);
    }
    *vector_push(NULL, &supervisor->jobs) =
        (struct job){.subject = subject_of(occasion, supervisor->command.pid), .concluding = true};
}

static enum outcome work(int channel, void *context)
{
    const struct assignment *assignment = context;
    const struct supervisor *supervisor = assignment->supervisor;
    const struct supervision *supervision = supervisor->supervision;
    const struct job *job = assignment->job;
    streams_reopen(&supervisor->streams);
    if (job->concluding)
        return supervision->conclude(supervision->context, job->subject.occasion);
    if (job->summarizing)
        return supervision->summarize(supervision->context, &job->subject, job->failure.message);

    const struct tree_process *process = tree_find_process(&supervisor->tree, job->subject.pid);
    struct holder holder =
        process ? (struct holder){process->pid, channel, process->memory, process->maps}
                : holder_alone(job->subject.pid);
    return supervision->examine(supervision->context, &job->subject, &holder);
}

/* Releasing may queue further jobs, which moves them all. */
static void job_release(struct supervisor *supervisor, size_t index)
{
    struct job *job = &supervisor->jobs.items[index];
    if (EXCHANGE(job->holding, false))
        events_release(supervisor, job->subject.pid);
}

static void job_end(struct supervisor *supervisor, size_t index)
{
    job_release(supervisor, index);
    struct subject *subject = &supervisor->jobs.items[index].subject;
    if (subject->is_command && subject_is_dying(subject))
        timeout_await_exit(supervisor);
    subject_free(subject);
    vector_remove(&supervisor->jobs, index, 1);
}

/* A full pipe on standard error may be why the workers stalled, and must not stall the tree. */
static void say_last_words(const struct job *job)
{
    const struct subject *subject = &job->subject;
    /* Nothing masks this line, and a process's title may hold its arguments. */
    struct slice program = slice_before(slice_of(subject->command_line.data), " ");
    if (subject->occasion == OCCASION_REQUEST)
        request_refuse(subject->client, job->failure.message);
    else if (subject_is_dying(subject) && WIFSIGNALED(subject->status))
        complain_without_waiting(
            "%.*s (pid %d) died of SIG%s, and there may be no report: %s", SLICE_ARGUMENTS(program),
            subject->pid, sigabbrev_np(WTERMSIG(subject->status)) ?: "RT", job->failure.message);
    else
        complain_without_waiting("process %d could not be examined: %s", subject->pid,
                                 job->failure.message);
}

static void job_fail(struct supervisor *supervisor, size_t index, const struct error *failure)
{
    struct job *job = &supervisor->jobs.items[index];
    if (!job->summarizing)
        job->failure = *failure;
    if (!job->summarizing && !job->delivering && subject_is_dying(&job->subject) &&
        WIFSIGNALED(job->subject.status)) {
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
    else if (subject_is_dying(&job->subject) && clock_ms_until(job->queued_at + limit) == 0)
        return error_set(error, "too many processes crashed at once to examine each in time");
    else if (!subject_is_dying(&job->subject))
        limit += job->subject.detail.observe_ms;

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

static bool job_may_start(const struct supervisor *supervisor, const struct job *job)
{
    bool dying = subject_is_dying(&job->subject);
    size_t working = 0;
    vector_for_each (other, &supervisor->jobs) {
        if (job->concluding && other < job && other->subject.occasion == job->subject.occasion)
            return false;
        working +=
            other->worker.pid && !other->delivering && subject_is_dying(&other->subject) == dying;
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
        job->holding = job->holding || events_hold(supervisor, job->subject.pid);
        hold_answer(job->worker.channel, job->subject.pid);
        break;
    case WORKER_RELEASES:
        if (!subject_is_dying(&job->subject))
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
        enum outcome outcome;
        struct error failure;
        if (worker_finish(&supervisor->jobs.items[i].worker, status, &outcome, &failure))
            job_end(supervisor, i);
        else
            job_fail(supervisor, i, &failure);
        return true;
    }
    return false;
}
