/*
 * A process that has begun to end, and waits for a thread or a hook. Many a healthy program returns
 * from main and lets its threads carry on, so that counts only if none of them works or serves.
 */
#include "base/debug.h"
#include "diagnose/hangs/activity.h"
#include "diagnose/wait_graph.h"
#include "diagnose/waits/rules.h"
#include "names/labels.h"
#include "names/roles.h"

struct shutdown {
    const struct thread *exiting;
    const struct thread *obstacle; /* the end of its chain of waits, which may be itself */
    bool in_hook;                  /* as opposed to waiting for threads that are no daemons */
};

/* The JVM gives this name to the thread whose main method has returned. */
static bool is_ending_jvm(const struct thread *thread)
{
    return string_equals(thread->name, "DestroyJavaVM");
}

static const struct frame *find_exit(const struct thread *thread)
{
    vector_for_each (frame, &thread->frames)
        if (frame->part == PART_EXIT)
            return frame;
    return NULL;
}

static bool runs_hook(const struct thread *thread, const struct frame *exit)
{
    for (const struct frame *frame = thread->frames.items; frame < exit; frame++)
        if (frame_is_managed(frame) || frame->role == ROLE_USER || frame->role == ROLE_LIBRARY)
            return true;
    return false;
}

static bool runs_program(const struct thread *thread)
{
    vector_for_each (frame, &thread->frames)
        if (frame_is_managed(frame))
            return true;
    return thread_user_frame(thread);
}

/* A JVM whose threads are timers is a scheduler at its job. */
static const struct thread *find_lingering_java_thread(const struct report *report)
{
    const struct thread *first = NULL;
    vector_for_each (thread, &report->threads) {
        if (thread->daemon || thread->task || thread->pid || !runs_program(thread) ||
            is_ending_jvm(thread))
            continue;
        if (!thread->waits_for.kind || thread->waits_for.timed)
            return NULL;
        first = first ?: thread;
    }
    return first;
}

static struct shutdown find_shutdown(const struct report *report)
{
    vector_for_each (thread, &report->threads) {
        const struct frame *exit = thread->pid ? NULL : find_exit(thread);
        if (!exit)
            continue;
        AUTO_WAIT_GRAPH struct wait_graph graph = wait_graph_build(report);
        size_t root = wait_graph_find_roots(&graph)[thread - report->threads.items];
        return (struct shutdown){thread, &report->threads.items[root], runs_hook(thread, exit)};
    }
    vector_for_each (thread, &report->threads)
        if (is_ending_jvm(thread))
            return (struct shutdown){thread, find_lingering_java_thread(report), false};
    return (struct shutdown){0};
}

/* Whether only time, or another thread of the process, could end its wait. */
static bool waits_within(const struct thread *thread)
{
    switch (thread_wait(thread)->class) {
    case WAIT_NONE:
    case WAIT_OTHER:
    case WAIT_CHILD:
    case WAIT_FILE_LOCK:
    case WAIT_PIPE:
    case WAIT_SOCKET:
    case WAIT_FILE:
    case WAIT_CONNECTION:
    case WAIT_SIGNAL:
        return false;
    case WAIT_POLL: /* before 3.11, Python sleeps in a select on nothing */
        return thread->system_call.timed && !thread->system_call.object &&
               thread_user_frame(thread) && !thread_library_entry(thread);
    default:
        return true;
    }
}

static const char *find_objection(const struct report *report, const struct shutdown *shutdown)
{
    if (process_makes_progress(report) || !thread_stays_put(shutdown->obstacle))
        return "it makes progress";
    if (!waits_within(shutdown->obstacle) || shutdown->obstacle->pid)
        return "something outside could end the wait";
    if (shutdown->in_hook)
        return thread_wakes_by_itself(shutdown->obstacle) ||
                       thread_wakes_by_itself(shutdown->exiting)
                   ? "the hook's wait has a time limit"
                   : NULL;
    if (shutdown->obstacle == shutdown->exiting)
        return "it waits for no thread";
    vector_for_each (thread, &report->threads)
        if (thread->system_call.name && !waits_within(thread) && runs_program(thread) &&
            !thread->waits_for.kind)
            return "a thread waits for work from outside";
    return NULL;
}

static struct shutdown find_stuck_shutdown(const struct report *report)
{
    struct shutdown shutdown = {0};
    if (report_is_snapshot(report) && report_is_first_hand(report) && !report->signal.name)
        shutdown = find_shutdown(report);
    const char *objection = shutdown.obstacle ? find_objection(report, &shutdown) : NULL;
    if (objection)
        debug("rule", "the process is shutting down, but is not stuck: %s", objection);
    return objection ? (struct shutdown){0} : shutdown;
}

static bool only_sleeps(const struct thread *thread)
{
    return !thread->waits_for.kind && thread->system_call.timed;
}

static bool sleeps_once(const struct thread *thread)
{
    vector_for_each (frame, &thread->frames)
        if (frame->in_open_loop)
            return false;
    return only_sleeps(thread) && thread->movement.wakeups <= 1;
}

/*
 * A timer may be a periodic job, or feed the thread that waits. A long sleep shows neither, but
 * outside a loop it ends, and so does its thread.
 */
static bool may_run_on_schedule(const struct report *report, const struct shutdown *shutdown)
{
    if (shutdown->in_hook || stuck_was_suspected(report))
        return false;
    if (only_sleeps(shutdown->obstacle))
        return shutdown->obstacle->movement.wakeups > 1 || sleeps_once(shutdown->obstacle);
    return thread_wakes_by_itself(shutdown->obstacle) || process_wakers(report).timers;
}

static bool conclude_on_schedule(struct judgement *judgement, const struct thread *obstacle)
{
    debug("rule", "the main thread has finished, but a timer may keep the others at work");
    judgement->headline = "Waiting";
    return conclude(judgement, CAUSE_BLOCKED, CONFIDENCE_POSSIBLE,
                    "The main thread has finished, and the process cannot exit until %s does, "
                    "which is not a daemon. %s",
                    label_thread(&judgement->report->arena, judgement->report, obstacle),
                    sleeps_once(obstacle) ? "It sleeps, and may then finish."
                                          : "A timer is running, so this may be a scheduled job.");
}

bool shutdown_verdict(struct judgement *judgement)
{
    struct shutdown shutdown = find_stuck_shutdown(judgement->report);
    const struct thread *obstacle = shutdown.obstacle;
    if (!obstacle)
        return false;
    focus_on_waiter(judgement, obstacle);
    if (may_run_on_schedule(judgement->report, &shutdown))
        return conclude_on_schedule(judgement, obstacle);
    if (only_sleeps(obstacle)) {
        add_next_step(judgement, "A periodic job looks the same between its rounds: `--observe` "
                                 "with three of its periods shows whether it runs.");
        return conclude(judgement, CAUSE_BLOCKED, CONFIDENCE_LIKELY,
                        "%s sleeps, and no thread is at work.", judgement->actor);
    }
    return conclude(judgement, CAUSE_BLOCKED, CONFIDENCE_LIKELY,
                    "%s waits for %s, and no thread is at work.", judgement->actor,
                    say_awaited(judgement, obstacle));
}

bool shutdown_root_cause(struct judgement *judgement, struct finding *finding)
{
    struct report *report = judgement->report;
    if (report->diagnosis.cause != CAUSE_BLOCKED)
        return false;
    struct shutdown shutdown = find_stuck_shutdown(report);
    if (shutdown.obstacle != judgement->thread || may_run_on_schedule(report, &shutdown))
        return false;

    const char *obstacle = label_thread(&report->arena, report, shutdown.obstacle);
    *finding = (struct finding){.root_cause = ROOT_CAUSE_SHUTDOWN_BLOCKED,
                                .confidence = CONFIDENCE_LIKELY};
    if (shutdown.in_hook) {
        finding->headline = "Shutdown waits for a hook";
        finding->summary =
            say(judgement, "The process is exiting, and an exit hook waits for %s.",
                shutdown.obstacle == shutdown.exiting ? say_awaited(judgement, shutdown.obstacle)
                                                      : say(judgement, "%s to end", obstacle));
        finding->fix =
            say(judgement, "End the wait in %s before the process exits, or give it a time limit.",
                judgement->actor);
        return true;
    }
    finding->headline = "Shutdown waits for a thread";
    finding->summary = say(judgement,
                           "The main thread has finished, and the process cannot exit until %s "
                           "does, which is not a daemon.",
                           obstacle);
    finding->fix = say(judgement,
                       "Tell %s to stop when the work is done (for an executor's worker, shut the "
                       "executor down), or make it a daemon.",
                       obstacle);
    return true;
}
