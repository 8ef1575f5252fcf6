#include "diagnose/hangs/activity.h"

#include "names/labels.h"
#include "names/roles.h"

/* A library's heartbeats are less than this, and a collective that is under way is more. */
enum { MOST_HEARTBEAT_BYTES = 4 * KIB };

bool stuck_was_suspected(const struct report *report)
{
    return (report->kind == KIND_HANG && !report->kind_derived) || report->source.suspected;
}

static bool shows_only_system_call(const struct thread *thread)
{
    return thread->frames.count == 0 && thread->system_call.name;
}

const struct thread *principal_thread(const struct report *report)
{
    const struct thread *marked = report_failing_thread(report);
    const struct thread *main_thread = report_find_thread(report, report->process.pid);
    if (marked)
        return marked;
    if (main_thread && (thread_user_frame(main_thread) || shows_only_system_call(main_thread)))
        return main_thread;
    vector_for_each (thread, &report->threads)
        if (string_is_any(thread->name, "main", "MainThread") && thread->frames.count > 0)
            return thread;
    vector_for_each (thread, &report->threads)
        if (thread_user_frame(thread))
            return thread;
    return main_thread ?: report->threads.items;
}

bool thread_wakes_by_itself(const struct thread *thread)
{
    const struct lock *wait = thread_wait(thread);
    return wait->timed || wait->class == WAIT_SLEEP ||
           (!thread->waits_for.kind && thread->system_call.timed);
}

bool thread_waits_for_work(const struct thread *thread)
{
    enum wait_class class = thread_wait(thread)->class;
    return class == WAIT_POLL || class == WAIT_CONNECTION || class == WAIT_SIGNAL;
}

bool thread_waits_within(const struct thread *thread)
{
    const struct system_call *call = &thread->system_call;
    const struct lock *wait = thread_wait(thread);
    return wait->class != WAIT_NONE && !call->external && call->peers.count == 0 &&
           wait->owner_state != OWNER_OTHER_PROCESS &&
           !(thread->task && (wait->class == WAIT_SOCKET || wait->class == WAIT_OTHER));
}

const struct peer *thread_working_peer(const struct thread *thread)
{
    vector_for_each (peer, &thread->system_call.peers)
        if (peer->working)
            return peer;
    return NULL;
}

/* Python's Timer is the `run` of threading.py that waits, where a plain thread's calls its target.
 */
static bool runs_standard_scheduler(const struct thread *thread)
{
    const struct frame *callee = NULL;
    vector_for_each (frame, &thread->frames) {
        if (!frame_is_managed(frame))
            continue;
        if (string_is_any(
                frame->function, "java.util.TimerThread.mainLoop",
                "java.util.concurrent.ScheduledThreadPoolExecutor$DelayedWorkQueue.take") ||
            string_ends_with(frame->file, "/sched.py"))
            return true;
        if (callee && string_ends_with(frame->file, "/threading.py") &&
            string_equals(frame->function, "run") && string_equals(callee->function, "wait"))
            return true;
        callee = frame;
    }
    return false;
}

/* Runtimes keep threads of their own, which wake by timers and never call the program. */
static bool could_run_program(const struct thread *thread)
{
    if (thread_application_frame(thread) || runs_standard_scheduler(thread))
        return true;
    vector_for_each (frame, &thread->frames)
        if (frame_is_managed(frame))
            return !thread->daemon;
    return false;
}

/* Other runtimes catch such signals for themselves, so there a handler says nothing. */
static bool may_await_signal(const struct report *report, const struct thread *thread)
{
    const struct frame *own = thread_own_frame(thread);
    enum wait_class class = thread_wait(thread)->class;
    return report->progress.handles_signals && own && own->language == LANGUAGE_PYTHON &&
           (thread->task ? class == WAIT_EVENT || class == WAIT_FUTURE
                         : class == WAIT_EVENT && thread->id == report->process.pid);
}

struct wakers process_wakers(const struct report *report)
{
    struct wakers wakers = {.outside = report->progress.listening};
    vector_for_each (thread, &report->threads) {
        if (thread->pid)
            continue;
        wakers.peers |= thread->system_call.peers.count > 0;
        wakers.working_peers |= thread_working_peer(thread) != NULL;
        if (!could_run_program(thread) && thread->id != report->process.pid)
            continue;
        bool timer = thread_wakes_by_itself(thread) || (!thread->task && !thread_stays_put(thread));
        wakers.timers |= timer;
        wakers.own_timers |= timer && thread_own_frame(thread) && !thread_waits_for_work(thread);
        wakers.own_handler |= may_await_signal(report, thread);
        wakers.outside |= thread->system_call.external;
    }
    return wakers;
}

const struct frame *thread_communication(const struct thread *thread)
{
    if (!thread_stays_put(thread) || !thread_user_frame(thread))
        return NULL;
    return thread_communication_frame(thread);
}

const struct thread *process_communicating_thread(const struct report *report)
{
    if (!report_is_snapshot(report) || report->progress.socket_bytes > MOST_HEARTBEAT_BYTES)
        return NULL;
    const struct thread *principal = principal_thread(report);
    if (principal && thread_communication(principal))
        return principal;
    if (!principal || !thread_stays_put(principal))
        return NULL;
    vector_for_each (thread, &report->threads)
        if (thread_own_frame(thread) && thread_communication(thread))
            return thread;
    return NULL;
}

/* MPI gives each function a second name, for profilers. */
const char *communication_name(const struct frame *call)
{
    if (string_starts_with_any(call->function, "PMPI_", "pmpi_"))
        return call->function + 1;
    return call->function ?: call->package ?: "a collective";
}

const char *thread_home(struct arena *arena, const struct thread *thread)
{
    vector_for_each (frame, &thread->frames) {
        bool is_code = frame->role == ROLE_USER || frame->role == ROLE_LIBRARY ||
                       (frame->role == ROLE_STANDARD && frame_is_managed(frame));
        if (!is_code || frame->part == PART_WAITING)
            continue;
        if (!frame_is_managed(frame))
            return path_basename(frame->module);
        if (frame->role == ROLE_USER || !frame->file)
            return frame->file;
        return arena_slice(arena, slice_between(frame->file, path_basename(frame->file)));
    }
    return NULL;
}

const char *label_wait_call(struct arena *arena, const struct thread *thread)
{
    const struct frame *user = thread_user_frame(thread);
    const struct frame *callee = user && user > thread->frames.items ? user - 1 : NULL;
    if (!callee || !callee->function || frame_is_managed(callee) != frame_is_managed(user))
        return thread->system_call.name;
    const char *name = label_function(arena, callee);
    return frame_is_managed(callee) && callee->file && !callee->native_method
               ? arena_format(arena, "%s (%s)", name, path_basename(callee->file))
               : name;
}

/* A futex, or something without an owner that is built on one. */
static bool waits_to_be_woken(const struct system_call *call)
{
    enum wait_class class = call->wait.class;
    return class == WAIT_FUTEX || class == WAIT_CONDITION || class == WAIT_SEMAPHORE ||
           class == WAIT_COLLECTIVE || class == WAIT_ONCE;
}

const char *say_wait(const struct judgement *judgement, const struct thread *thread)
{
    struct arena *arena = &judgement->report->arena;
    const struct lock *lock = &thread->waits_for;
    const struct system_call *call = &thread->system_call;
    const struct frame *communication = thread_communication(thread);
    if (communication)
        return say(judgement, "waits in %s for other ranks", communication_name(communication));
    if (lock->kind) {
        const char *owner =
            lock->owner_state == OWNER_OTHER_PROCESS && lock->owner.id
                ? say(judgement, ", which process %" PRId64 " holds", lock->owner.id)
                : "";
        return say(judgement, "waits for %s%s", label_lock(arena, lock), owner);
    }
    if (thread_motion(thread) == MOTION_SPINNING && thread_stays_put(thread))
        return say(judgement, "spins in %s", label_wait_call(arena, thread) ?: "a wait");
    if (!call->name)
        return NULL;
    if (call->wait.class == WAIT_SLEEP)
        return "sleeps";
    if (waits_to_be_woken(call))
        return say(judgement, "waits in %s for another %s to wake it",
                   label_wait_call(arena, thread), call->wait.key ? "process" : "thread");
    return say(judgement, "%s in %s%s%s", thread_waits_for_work(thread) ? "waits" : "is blocked",
               call->name, call->object ? " on " : "", call->object ?: "");
}

const char *say_peer(const struct judgement *judgement, const struct peer *peer)
{
    return peer->name ? say(judgement, "process %" PRId64 " (%s)", peer->pid, peer->name)
                      : say(judgement, "process %" PRId64, peer->pid);
}
