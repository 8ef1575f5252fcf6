/* Hangs that come of what another process did, or of how this one was started. */
#include "base/debug.h"
#include "diagnose/hangs/activity.h"
#include "diagnose/root_cause.h"
#include "diagnose/rules.h"
#include "names/labels.h"
#include "names/roles.h"

/* A library may wait for a child in a thread of its own, which the user's then joins. */
static const struct thread *find_user_of(const struct report *report, const struct thread *waiter)
{
    vector_for_each (thread, &report->threads)
        if (!thread_user_frame(waiter) && thread_user_frame(thread) &&
            lock_is_join(&thread->waits_for) && thread->waits_for.owner.id == waiter->id)
            return thread;
    return waiter;
}

/* A cycle through a pipe is no matter of the order of locks. */
void pipe_cycle_advice(struct judgement *judgement)
{
    struct report *report = judgement->report;
    const struct diagnosis *diagnosis = &report->diagnosis;
    const struct cycle_link *pipe = NULL, *child = NULL;
    vector_for_each (link, &diagnosis->cycle) {
        if (link->lock.class == WAIT_PIPE)
            pipe = link;
        else if (link->lock.class == WAIT_CHILD)
            child = link;
    }
    if (diagnosis->cause != CAUSE_DEADLOCK || !pipe)
        return;
    const struct thread *blocked = &report->threads.items[pipe->thread_index];
    if (!child) {
        add_next_step(judgement, "Let one side %s first, or use a thread for each direction.",
                      blocked->system_call.sending ? "read" : "write and flush");
        return;
    }
    const char *who = label_thread(&report->arena, report, blocked);
    judgement_focus(judgement, find_user_of(report, &report->threads.items[child->thread_index]));
    if (blocked->system_call.sending) {
        judgement->headline = "Deadlock on a full pipe";
        const struct frame *user = thread_user_frame(judgement->thread);
        add_first_step(judgement, "%s",
                       user && user->language == LANGUAGE_PYTHON
                           ? "Read the pipe or the queue to its end before waiting for the child: "
                             "`communicate()`, or `get()` before `join()`."
                           : "Read the pipe to its end before waiting for the child.");
        conclude(judgement, CAUSE_DEADLOCK, diagnosis->confidence,
                 "%s waits for a child, but %s has filled a pipe that nobody reads.",
                 judgement->actor, who);
    } else {
        judgement->headline = "Deadlock on an open pipe";
        add_first_step(judgement, "Close every copy of the pipe's writing end before waiting for "
                                  "the child, which reads until then.");
        conclude(judgement, CAUSE_DEADLOCK, diagnosis->confidence,
                 "%s waits for a child, but %s waits for input on a pipe that nobody writes to.",
                 judgement->actor, who);
    }
}

void job_advice(struct judgement *judgement)
{
    const struct report *report = judgement->report;
    if (report->job.lead_pid && report->diagnosis.cause != CAUSE_UNKNOWN)
        add_evidence(judgement,
                     "The report on process %" PRId64 " has the verdict on the whole job.",
                     report->job.lead_pid);
}

static bool waits_still(const struct judgement *judgement)
{
    const struct report *report = judgement->report;
    return report->diagnosis.cause == CAUSE_BLOCKED && report->progress.observed_ms &&
           !process_makes_progress(report) && !thread_waits_for_work(judgement->thread);
}

/* Whether it is a wait by which results come from workers. */
static bool awaits_workers(const struct judgement *judgement)
{
    const struct thread *thread = judgement->thread;
    const struct lock *wait = thread_wait(thread);
    struct wakers wakers = process_wakers(judgement->report);
    if (wakers.working_peers || wait->class == WAIT_CHILD || wait->owner.id)
        return wait->class == WAIT_PIPE && !wakers.working_peers;
    if (wait->class == WAIT_PIPE || string_starts_with(thread->system_call.wait.key, "memory:"))
        return true;
    return thread_waits_within(thread) && wakers.peers;
}

/* The others are how a parent asks a child to end. */
static const struct child_death *find_violent_death(const struct report *report)
{
    const struct child_death *last = NULL;
    vector_for_each (death, &report->process.dead_children)
        if (death->signal &&
            !string_is_any(death->signal, "SIGTERM", "SIGINT", "SIGHUP", "SIGPIPE"))
            last = death;
    return last;
}

static const struct thread *find_pool_thread(const struct report *report, const char *function)
{
    vector_for_each (thread, &report->threads)
        vector_for_each (frame, &thread->frames)
            if (string_ends_with(frame->function, function) &&
                string_ends_with(frame->file, "multiprocessing/pool.py"))
                return thread;
    return NULL;
}

static bool waits_for_pool(const struct thread *thread)
{
    vector_for_each (frame, &thread->frames)
        if (string_ends_with(frame->file, "multiprocessing/pool.py"))
            return true;
    return false;
}

/* Python's Pool starts its workers before its threads, so a younger worker is a replacement. */
static int64_t find_replacement(const struct judgement *judgement)
{
    const struct report *report = judgement->report;
    const struct thread *handler = find_pool_thread(report, "_handle_results");
    if (!handler || !report->job.peers_stuck || !waits_for_pool(judgement->thread))
        return 0;
    vector_for_each (member, &report->job.members)
        if (member->parent_pid == report->process.pid && member->last_pid > handler->id)
            return member->last_pid;
    return 0;
}

bool dead_worker_root_cause(struct judgement *judgement, struct finding *finding)
{
    struct report *report = judgement->report;
    if (!waits_still(judgement) || !awaits_workers(judgement))
        return false;
    const struct child_death *death = find_violent_death(report);
    int64_t replacement = find_replacement(judgement);
    debug("rule", "it awaits workers: %s was seen to die, and %s was replaced",
          death ? "one" : "none", replacement ? "one" : "none");
    if (!death && !replacement)
        return false;

    const char *fate = "A worker died, and the pool replaced it";
    if (death)
        fate = say(judgement, "Worker %" PRId64 " was killed by %s%s", death->pid, death->signal,
                   death->ago_ms.known
                       ? say(judgement, " %s ago", text_duration((int64_t)death->ago_ms.value).text)
                       : "");
    else
        add_evidence(judgement,
                     "All workers are idle, and worker %" PRId64 " is younger than the pool.",
                     replacement);
    report->diagnosis.secondary = false;
    report->diagnosis.next_steps.count = 0;
    add_next_step(judgement,
                  waits_for_pool(judgement->thread)
                      ? "Use `concurrent.futures.ProcessPoolExecutor`, which raises an "
                        "error when a worker dies."
                      : "Have the parent notice a child's end while it waits for results.");
    const char *fix = "Find why the worker died: `inquest run` names the signal, and `dmesg` shows "
                      "the OOM killer.";
    if (death)
        fix = string_equals(death->signal, "SIGKILL")
                  ? "Find who killed the worker: `dmesg` shows whether it was the OOM killer."
                  : "Mend the worker's crash, which `inquest run` reports.";
    *finding = (struct finding){
        .root_cause = ROOT_CAUSE_DEAD_WORKER,
        .confidence = CONFIDENCE_LIKELY,
        .headline = "Waiting for a dead worker",
        .summary = say(judgement, "%s. Its work is lost, and %s waits for the result.", fate,
                       judgement->actor),
        .fix = fix,
    };
    return true;
}

static bool parent_has_thread_in(const struct report *report, const char *home)
{
    vector_for_each (member, &report->job.members)
        if (member->is_parent && home && string_list_contains(&member->thread_homes, home))
            return true;
    return false;
}

/* GNU OpenMP waits only for threads of its own, which it believes that it still has. */
bool fork_root_cause(struct judgement *judgement, struct finding *finding)
{
    struct report *report = judgement->report;
    const struct thread *thread = judgement->thread;
    size_t threads = 0;
    vector_for_each (each, &report->threads)
        threads += !each->task && !each->pid;
    if (!report->process.forked || threads != 1 || !waits_still(judgement) ||
        !thread_waits_within(thread) || thread_wakes_by_itself(thread) ||
        thread_wait(thread)->class == WAIT_PIPE)
        return false;

    const char *home = thread_home(&report->arena, thread);
    bool is_openmp = string_starts_with(home, "libgomp");
    bool seen_in_parent = parent_has_thread_in(report, home);
    debug("rule", "a forked child waits alone in %s; its parent %s a thread there", home ?: "?",
          seen_in_parent ? "has" : "is not known to have");
    if (!is_openmp && !seen_in_parent)
        return false;

    if (seen_in_parent)
        add_evidence(judgement, "The parent, process %" PRId64 ", still has a thread in %s.",
                     report->process.parent_pid, say_path(judgement, home));
    if (thread_own_frame(thread))
        judgement->blamed = thread_own_frame(thread);
    report->diagnosis.next_steps.count = 0;
    *finding = (struct finding){
        .root_cause = ROOT_CAUSE_FORK_AFTER_THREADS,
        .confidence = CONFIDENCE_LIKELY,
        .headline = "Thread lost in a fork",
        .summary = say(judgement,
                       "This process was forked, and waits for %s that stayed in the parent: a "
                       "fork copies only the thread that calls it.",
                       is_openmp ? "OpenMP's threads" : "a thread"),
        .fix = say(judgement,
                   "Start the child afresh (in Python, with the `spawn` start method), or fork "
                   "before %s.",
                   is_openmp ? "the first parallel region" : "that thread is started"),
    };
    return true;
}
