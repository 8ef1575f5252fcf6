/* A thread that goes on working while another takes the process apart. */
#include "base/debug.h"
#include "diagnose/boundary/rules.h"
#include "names/labels.h"
#include "names/roles.h"

struct departure {
    const struct thread *thread;
    const struct frame *exit; /* the innermost frame that shuts something down */
};

static const struct frame *find_exit(const struct thread *thread)
{
    vector_for_each (frame, &thread->frames)
        if (!frame->handler && !frame_is_managed(frame) &&
            name_matches_any(frame->function, frame_interface(frame)->exits))
            return frame;
    return NULL;
}

/* A crash handler that calls exit() follows a crash, and causes none. */
static bool is_in_handler(const struct thread *thread, const struct frame *exit)
{
    vector_for_each (frame, &thread->frames)
        if (frame > exit && frame->part == PART_HANDLER)
            return true;
    return false;
}

/* The JVM has one thread call exit() for another, and the former is further on. */
static struct departure find_departure(const struct judgement *judgement)
{
    struct departure departure = {0};
    vector_for_each (thread, &judgement->report->threads) {
        const struct frame *exit = find_exit(thread);
        if (!exit || thread == judgement->thread || thread->pid || is_in_handler(thread, exit))
            continue;
        if (!departure.exit || exit->role == ROLE_SYSTEM)
            departure = (struct departure){thread, exit};
    }
    return departure;
}

/* The destructor or exit handler that is running, if it is the application's. */
static const struct frame *find_teardown(const struct departure *departure)
{
    for (const struct frame *frame = departure->exit; frame-- > departure->thread->frames.items;)
        if (frame_is_native_application(frame))
            return frame;
    return NULL;
}

/* A runtime begins its exit by running the program's own hooks. */
static bool has_only_begun(const struct departure *departure)
{
    vector_for_each (frame, &departure->thread->frames)
        if (frame < departure->exit && frame_is_managed(frame))
            return true;
    return false;
}

static const char *say_thread(const struct judgement *judgement, const struct thread *thread)
{
    if (thread->id == judgement->report->process.pid)
        return "the main thread";
    return label_thread(&judgement->report->arena, judgement->report, thread);
}

static bool blame_forced_end(struct judgement *judgement, const struct departure *departure,
                             struct finding *finding)
{
    const struct frame *caller = thread_native_frame(judgement->thread), *ending = NULL;
    vector_for_each (frame, &judgement->thread->frames)
        if (caller && frame < caller && !frame->handler &&
            name_matches_any(frame->function, frame_interface(frame)->thread_exits))
            ending = frame;
    if (!ending || !signal_is(judgement, "SIGABRT"))
        return false;

    const struct dialect *runtime = dialect_of_frame(ending);
    /* Only at shutdown does a runtime end a thread unasked. Stripped, it may show no other sign. */
    bool is_unasked = ending + 1 < caller && dialect_of_frame(ending + 1) == runtime;
    if (departure->thread)
        add_evidence(judgement, "Meanwhile %s was in %s.", say_thread(judgement, departure->thread),
                     departure->exit->function);
    *finding = (struct finding){
        .root_cause = ROOT_CAUSE_CRASH_AT_EXIT,
        .confidence = departure->thread || is_unasked ? CONFIDENCE_CERTAIN : CONFIDENCE_LIKELY,
        .title = say(judgement, "A daemon thread was in %s while %s was shutting down",
                     frame_file_name(caller) ?: "native code", runtime->title),
        .summary = say(judgement,
                       "%s asked for %s after finalization had begun, so %s ended its thread with "
                       "pthread_exit. That cannot unwind through a destructor, `noexcept` or "
                       "`catch (...)`.",
                       say_code(judgement, caller, NULL),
                       dialect_interface(runtime)->lock ?: "the runtime", runtime->title),
        .fix = dialect_fix(runtime, ROOT_CAUSE_CRASH_AT_EXIT),
        .culprit = frame_file_name(caller),
    };
    return true;
}

/* After the end, even a function that any thread may call is forbidden, and so is a callback. */
static struct runtime_call find_late_call(const struct judgement *judgement,
                                          const struct frame *own_exit)
{
    struct runtime_call call = find_runtime_call(judgement, judgement->thread);
    const struct frame *caller = thread_native_frame(judgement->thread);
    if (call.runtime || !caller || !judgement->top || (own_exit && own_exit < caller))
        return call;
    for (const struct frame *frame = judgement->top; frame < caller; frame++)
        if (frame->role == ROLE_RUNTIME)
            call = (struct runtime_call){dialect_of_frame(frame), frame, caller, frame->function};
    return call;
}

static bool blame_late_call(struct judgement *judgement, const struct departure *departure,
                            struct finding *finding)
{
    const struct frame *own_exit = find_exit(judgement->thread);
    struct runtime_call call = find_late_call(judgement, own_exit);
    if (!call.runtime || (!own_exit && !departure->thread) ||
        find_clearance(judgement, judgement->thread, call.runtime).clearance != CLEARANCE_STOPPED)
        return false;

    const char *caller = say_code(judgement, call.caller, "Native code");
    *finding = (struct finding){
        .root_cause = ROOT_CAUSE_CRASH_AT_EXIT,
        .confidence = CONFIDENCE_CERTAIN,
        .title = say(judgement, "%s called %s after it had shut down", caller, call.runtime->title),
        .summary = say(judgement, "%s was finalized, and %s was exiting, when %s called %s.",
                       call.runtime->title,
                       say_thread(judgement, own_exit ? judgement->thread : departure->thread),
                       caller, call.function ?: "it"),
        .fix = own_exit ? say(judgement,
                              "Release %s's objects before it shuts down, or never: a static "
                              "destructor or an `atexit` handler runs too late.",
                              call.runtime->title)
                        : dialect_fix(call.runtime, ROOT_CAUSE_CRASH_AT_EXIT),
        .culprit = frame_file_name(call.caller),
    };
    return true;
}

static bool may_follow_from_teardown(const struct judgement *judgement)
{
    enum cause cause = judgement->report->diagnosis.cause;
    return cause != CAUSE_STACK_OVERFLOW && cause != CAUSE_STACK_CORRUPTION &&
           cause != CAUSE_MAPPED_FILE_FAULT && cause != CAUSE_ILLEGAL_INSTRUCTION;
}

static bool blame_teardown(struct judgement *judgement, const struct departure *departure,
                           struct finding *finding)
{
    if (!departure->thread || !may_follow_from_teardown(judgement))
        return false;
    if (thread_wait(departure->thread)->class == WAIT_THREAD) {
        debug("rule", "a thread is exiting, but waits for another to end first");
        return false;
    }
    const struct frame *exit = departure->exit, *teardown = find_teardown(departure);
    bool of_runtime = exit->role == ROLE_RUNTIME;
    bool is_inside = judgement->blamed && teardown && !frame_is_managed(judgement->blamed) &&
                     string_equals(judgement->blamed->module, teardown->module);
    struct runtime_call call = find_runtime_call(judgement, judgement->thread);
    if (of_runtime && !is_inside &&
        (has_only_begun(departure) || call.runtime != dialect_of_frame(exit))) {
        debug("rule", "a thread is in %s, but has torn down nothing that failed", exit->function);
        return false;
    }

    const char *leaver = say_thread(judgement, departure->thread);
    const char *work = of_runtime ? say(judgement, "shutting %s down", exit->package)
                                  : "running static destructors and exit handlers";
    *finding = (struct finding){
        .root_cause = ROOT_CAUSE_CRASH_AT_EXIT,
        .confidence = CONFIDENCE_LIKELY,
        .title = say(judgement, "%s was still running while %s was exiting",
                     say_code(judgement, judgement->blamed, "A thread"), leaver),
        .summary = say(judgement,
                       "At the time of the crash %s was in %s, %s%s%s. That tears down what other "
                       "threads still use.",
                       leaver, exit->function, work, teardown ? ", and had come to " : "",
                       teardown ? say_code(judgement, teardown, NULL) : ""),
        .fix = fix_for_caller(judgement, ROOT_CAUSE_CRASH_AT_EXIT,
                              "Stop this thread and join it before the process exits."),
        .fallback = "If it cannot be stopped, never destroy what it uses, or leave by `_exit`, "
                    "which runs no destructors.",
        .culprit = frame_file_name(teardown),
    };
    return true;
}

bool exit_root_cause(struct judgement *judgement, struct finding *finding)
{
    if (!is_own_crash(judgement))
        return false;
    struct departure departure = find_departure(judgement);
    return blame_forced_end(judgement, &departure, finding) ||
           blame_late_call(judgement, &departure, finding) ||
           blame_teardown(judgement, &departure, finding);
}
