/* A living process with no deadlock: is it spinning, blocked, or simply at work? */
#include "diagnose/rules.h"
#include "diagnose/wait_graph.h"
#include "names/labels.h"
#include "names/roles.h"

static bool stuck_was_suspected(const struct report *report)
{
    return report->kind == KIND_HANG || report->source.suspected;
}

static bool thread_is_spinning(const struct thread *thread)
{
    return thread->samples.taken > 1 && thread->samples.running == thread->samples.taken;
}

static bool thread_is_running(const struct thread *thread)
{
    return thread->samples.running > 0 || thread->activity == ACTIVITY_RUNNING;
}

/* The innermost frame of the user's that every sample had. */
static const struct frame *steady_frame(const struct thread *thread)
{
    size_t steady = MIN((size_t)thread->samples.steady_frames, thread->frames.count);
    if (steady == 0)
        return NULL;
    struct thread outer = {
        .frames = {thread->frames.items + thread->frames.count - steady, steady}};
    return thread_user_frame(&outer);
}

bool busy_verdict(struct inquiry *inquiry)
{
    struct report *report = inquiry->report;
    const struct thread *busiest = NULL;
    vector_for_each (thread, &report->threads)
        if (thread_is_spinning(thread) && steady_frame(thread) &&
            (!busiest || thread->samples.cpu_percent > busiest->samples.cpu_percent))
            busiest = thread;
    if (!busiest)
        return false;

    inquiry_focus(inquiry, busiest);
    inquiry->blamed = steady_frame(busiest);
    const char *function = label_function(&report->arena, inquiry->blamed);
    if (report->fault.instruction && !report->signal.name) {
        inquiry->headline = "Endless fault";
        add_next_step(inquiry,
                      "Mend the null pointer in %s, and make the handler of SIGSEGV end the "
                      "process: when it returns, the instruction runs again.",
                      function);
        return conclude(
            inquiry, CAUSE_BUSY_LOOP, CONFIDENCE_LIKELY,
            "This hang is really a crash. %s faults again and again at %s, through a null pointer.",
            function, report->fault.instruction);
    }
    if (busiest->samples.cpu_percent > 0)
        add_evidence(inquiry, "It used %" PRId64 "%% of a CPU meanwhile.",
                     busiest->samples.cpu_percent);
    add_next_step(inquiry,
                  "Check the condition that should end the loop in %s. Samples cannot tell long "
                  "work from an endless loop: attach again to see whether it has moved on.",
                  function);
    return conclude(inquiry, CAUSE_BUSY_LOOP, CONFIDENCE_LIKELY,
                    "In all %s, %s was running inside %s.",
                    text_count((uint64_t)busiest->samples.taken, "sample").text,
                    label_thread(&report->arena, report, busiest), function);
}

static bool shows_only_system_call(const struct thread *thread)
{
    return thread->frames.count == 0 && thread->system_call.name;
}

/* The thread that the user would ask about: the main one, unless only another runs their code. */
static const struct thread *principal_thread(const struct report *report)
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

/* What the user's code called in order to wait: Queue.get, pthread_cond_wait. */
static const char *say_callee(const struct inquiry *inquiry, const struct thread *thread)
{
    const struct frame *user = thread_user_frame(thread);
    const struct frame *callee = user && user > thread->frames.items ? user - 1 : NULL;
    if (!callee || !callee->function || frame_is_managed(callee) != frame_is_managed(user))
        return thread->system_call.name;
    const char *name = label_function(&inquiry->report->arena, callee);
    return frame_is_managed(callee) && callee->file && !callee->native_method
               ? say(inquiry, "%s (%s)", name, path_basename(callee->file))
               : name;
}

/* A futex, or something without an owner that is built on one. */
static bool waits_to_be_woken(const struct system_call *call)
{
    enum wait_class class = call->wait.class;
    return class == WAIT_FUTEX || class == WAIT_CONDITION || class == WAIT_SEMAPHORE ||
           class == WAIT_COLLECTIVE || class == WAIT_ONCE;
}

/* "waits for pthread mutex m", "is blocked in read on pipe 7"; NULL if it will go on by itself. */
static const char *say_wait(const struct inquiry *inquiry, const struct thread *thread)
{
    const struct lock *lock = &thread->waits_for;
    const struct system_call *call = &thread->system_call;
    if (lock->kind && !lock->timed) {
        const char *owner = lock->owner_state == OWNER_OTHER_PROCESS && lock->owner.id
                                ? say(inquiry, ", which process %" PRId64 " holds", lock->owner.id)
                                : "";
        return say(inquiry, "waits for %s%s", label_lock(&inquiry->report->arena, lock), owner);
    }
    if (lock->kind || !call->name || call->timed || call->wait.class == WAIT_SLEEP)
        return NULL;
    if (waits_to_be_woken(call))
        return say(inquiry, "waits in %s for another thread to wake it",
                   say_callee(inquiry, thread));
    return say(inquiry, "is blocked in %s%s%s", call->name, call->object ? " on " : "",
               call->object ?: "");
}

/* What a server does between requests. */
static bool waits_for_work(const struct thread *thread)
{
    enum wait_class class = thread_wait(thread)->class;
    return class == WAIT_POLL || class == WAIT_CONNECTION || class == WAIT_SIGNAL;
}

static void advise_on_wait(struct inquiry *inquiry, const struct thread *thread)
{
    const struct report *report = inquiry->report;
    const struct lock *wait = thread_wait(thread);
    bool is_lock = thread->waits_for.kind, in_futex = waits_to_be_woken(&thread->system_call);
    bool on_process = wait->class == WAIT_CHILD || wait->owner_state == OWNER_OTHER_PROCESS;
    if (is_lock && wait->owner_state == OWNER_OTHER_PROCESS && wait->owner.id)
        add_next_step(inquiry, "See what the holder is doing: `inquest attach %" PRId64 "`.",
                      wait->owner.id);
    else if (thread->system_call.mutual)
        add_next_step(inquiry, "Read the child's output to its end, and close its input, before "
                               "waiting for it: in Python, `communicate()` in place of `wait()`.");
    else if (wait->owner_state == OWNER_THIS_PROCESS)
        add_next_step(inquiry, "No other process has the pipe's other end. Close the end that this "
                               "one does not use, or find the thread that should be using it.");
    else if (in_futex && report->threads.count == 1 && report_is_first_hand(report))
        add_next_step(inquiry, "The process has no other thread that could end this wait: look for "
                               "a lock that is taken twice, or a thread that ended or that a fork "
                               "left behind.");
    else if ((is_lock || in_futex) && report_is_first_hand(report))
        add_next_step(inquiry, "Find which thread or task should have released or notified it; the "
                               "other stacks show where each one is.");
    else if (on_process && report->process.pid)
        add_next_step(inquiry,
                      "See what the other process is doing: `inquest attach --children %" PRId64
                      "`.",
                      report->process.pid);
    else if (wait->class == WAIT_SOCKET)
        add_next_step(inquiry, "Check the peer, and give the call a timeout.");
}

bool blocked_verdict(struct inquiry *inquiry)
{
    struct report *report = inquiry->report;
    const struct thread *waiter = principal_thread(report);
    if (!waiter || !say_wait(inquiry, waiter))
        return false;

    AUTO_WAIT_GRAPH struct wait_graph graph = wait_graph_build(report);
    const struct thread *root =
        &report->threads.items[wait_graph_find_roots(&graph)[waiter - report->threads.items]];
    const char *wait = say_wait(inquiry, root);
    bool all_still = true;
    vector_for_each (thread, &report->threads)
        all_still &= !thread_is_running(thread);
    /* A runtime's own dump does not show whether a thread that could end the wait is at work. */
    bool observed = report_is_first_hand(report) || root->system_call.name;
    if (!wait || (!stuck_was_suspected(report) && (!all_still || !observed)))
        return false;

    inquiry_focus(inquiry, root);
    if (root != waiter && !thread_is_launcher(waiter))
        add_evidence(inquiry, "Because of that, %s %s.",
                     label_thread(&report->arena, report, waiter), say_wait(inquiry, waiter));
    if (all_still && report->threads.count > 1 && report_is_first_hand(report))
        add_evidence(inquiry, "No thread is running.");
    advise_on_wait(inquiry, root);
    bool idle = waits_for_work(root) && !stuck_was_suspected(report);
    return conclude(inquiry, CAUSE_BLOCKED, idle ? CONFIDENCE_POSSIBLE : CONFIDENCE_LIKELY,
                    "%s %s%s.", inquiry->actor, wait,
                    idle ? ", which may be its normal state" : "");
}

/* A live snapshot has a signal only if a thread is still inside the handler of a crash. */
bool stuck_handler_verdict(struct inquiry *inquiry)
{
    struct report *report = inquiry->report;
    const struct thread *crashed = NULL;
    vector_for_each (thread, &report->threads)
        if (!crashed && thread->frames.count > 0 && thread->frames.items[0].handler)
            crashed = thread;
    if (!crashed || !report->signal.name || !report_is_first_hand(report))
        return false;

    inquiry_focus(inquiry, crashed);
    inquiry->headline = "Hung after a crash";
    struct number address = fault_address(inquiry);
    if (is_memory_fault(inquiry) && address.known)
        add_evidence(inquiry, "The fault was at address %#" PRIx64 "%s.", address.value,
                     address.value < NULL_PAGE_END ? ", through a null pointer" : "");
    add_next_step(inquiry, "Mend the crash in %s, and make its handler end the process.",
                  inquiry->actor);
    return conclude(inquiry, CAUSE_BLOCKED, CONFIDENCE_LIKELY,
                    "This hang is really a crash. %s took %s, and the handler %s.", inquiry->actor,
                    report->signal.name, say_wait(inquiry, crashed) ?: "has not returned");
}

bool stopped_verdict(struct inquiry *inquiry)
{
    const struct thread *thread = principal_thread(inquiry->report);
    if (!thread || thread->activity != ACTIVITY_STOPPED ||
        report_source(inquiry->report) != SOURCE_LIVE)
        return false;
    inquiry_focus(inquiry, thread);
    inquiry->headline = "Stopped";
    return conclude(inquiry, CAUSE_BLOCKED, CONFIDENCE_POSSIBLE,
                    "A signal has stopped the process, so it does nothing until it gets SIGCONT.");
}

bool snapshot_verdict(struct inquiry *inquiry)
{
    struct report *report = inquiry->report;
    inquiry_focus(inquiry, principal_thread(report));
    if (stuck_was_suspected(report)) {
        inquiry->headline = report->kind == KIND_HANG ? "Stuck" : "Timed out";
        return conclude(
            inquiry, CAUSE_UNKNOWN, CONFIDENCE_POSSIBLE,
            "The process did not finish in time. The stacks show where it was, and no deadlock.");
    }
    if (report->source.truncated) {
        report->diagnosis.title = "Incomplete snapshot";
        return conclude(inquiry, CAUSE_UNKNOWN, CONFIDENCE_POSSIBLE,
                        "Parts of this snapshot are missing, so it cannot show whether the process "
                        "is stuck.");
    }
    report->diagnosis.title = "No deadlock found";
    return conclude(inquiry, CAUSE_UNKNOWN, CONFIDENCE_POSSIBLE,
                    "Nothing in this snapshot of %s shows that it is stuck.",
                    text_count(report->threads.count, "thread").text);
}
