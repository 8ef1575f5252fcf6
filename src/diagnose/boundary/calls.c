/* A runtime that is called without its lock, or on a thread that is not its own. */
#include "base/debug.h"
#include "diagnose/boundary/rules.h"
#include "names/labels.h"
#include "names/roles.h"

struct offence {
    const struct thread *thread;
    struct runtime_call call;
    enum clearance clearance;
    int64_t lender;
    bool proved;
};

static const struct frame *outer_managed_frame(const struct thread *thread,
                                               const struct runtime_call *call)
{
    vector_for_each (frame, &thread->frames)
        if (frame > call->entry && frame->language == dialect_interface(call->runtime)->language)
            return frame;
    return NULL;
}

/* Without libc's debug file, the two frames in which a thread begins have no names. */
static bool reaches_start(const struct thread *thread)
{
    const struct frame *last = vector_last(&thread->frames);
    return last->part == PART_STARTUP ||
           (thread->frames.count > 2 && !thread->stack_damaged && last->found_by == FOUND_BY_CFI &&
            !last->function && last->role == ROLE_SYSTEM && last[-1].role == ROLE_SYSTEM);
}

/* Where the runtime's state was not read, the frames under the call may show it. */
static enum clearance clearance_by_stack(const struct thread *thread,
                                         const struct runtime_call *call)
{
    const struct interface *interface = dialect_interface(call->runtime);
    const struct frame *managed = outer_managed_frame(thread, call);
    const struct frame *unlocking = thread_find_function(thread, call->entry, interface->unlocking);
    const struct frame *relocking = thread_find_function(thread, call->entry, interface->relocking);
    if (unlocking && (!relocking || relocking > unlocking) && (!managed || managed > unlocking))
        return CLEARANCE_UNLOCKED;
    if (interface->thread_roots && !managed && reaches_start(thread) &&
        !thread_find_function(thread, call->entry, interface->thread_roots))
        return CLEARANCE_FOREIGN;
    return CLEARANCE_UNKNOWN;
}

/* The runtime gives up its own lock around blocking work, also inside a lawful call. */
static bool unlocked_itself(const struct thread *thread, const struct runtime_call *call)
{
    const struct frame *unlocking = thread_find_function(
        thread, thread_top_frame(thread), dialect_interface(call->runtime)->unlocking);
    return call->runs_managed_code || (unlocking && unlocking <= call->entry);
}

static struct offence find_offence(const struct judgement *judgement, const struct thread *thread)
{
    struct runtime_call call = find_runtime_call(judgement, thread);
    if (!call.runtime)
        return (struct offence){0};
    struct thread_clearance fact = find_clearance(judgement, thread, call.runtime);
    enum clearance by_stack = clearance_by_stack(thread, &call);
    enum clearance clearance = fact.clearance ?: by_stack;
    bool came_unlocked = by_stack == CLEARANCE_UNLOCKED || !unlocked_itself(thread, &call);
    bool offends = clearance == CLEARANCE_BORROWING ||
                   (clearance == CLEARANCE_FOREIGN && !outer_managed_frame(thread, &call)) ||
                   (clearance == CLEARANCE_UNLOCKED && came_unlocked);
    debug("rule", "thread %" PRId64 " is in a call of %s that is %s", thread->id,
          call.runtime->title, offends ? "forbidden" : "not shown to be forbidden");
    if (!offends)
        return (struct offence){0};
    bool proved = thread == judgement->thread && fact.clearance &&
                  clearance != CLEARANCE_BORROWING &&
                  (clearance == CLEARANCE_FOREIGN || judgement->top->role == ROLE_RUNTIME);
    return (struct offence){thread, call, clearance, fact.lender, proved};
}

/* The thread that breaks the rule damages the runtime for the others. */
static struct offence find_in_other_threads(const struct judgement *judgement)
{
    const struct frame *failed = thread_blamed_frame(judgement->thread);
    if (!failed || failed->role != ROLE_RUNTIME)
        return (struct offence){0};
    vector_for_each (thread, &judgement->report->threads) {
        if (thread == judgement->thread || thread->activity != ACTIVITY_RUNNING)
            continue;
        struct offence offence = find_offence(judgement, thread);
        if (offence.thread && offence.call.runtime == dialect_of_frame(failed))
            return offence;
    }
    return (struct offence){0};
}

static struct offence find_in_last_words(struct judgement *judgement)
{
    const struct dialect *unlocked = find_complaint(judgement, ROOT_CAUSE_LOCK_NOT_HELD);
    const struct dialect *runtime = unlocked ?: find_complaint(judgement, ROOT_CAUSE_WRONG_THREAD);
    if (!runtime)
        return (struct offence){0};
    const struct frame *caller = thread_native_frame(judgement->thread);
    bool proved = caller || !unlocked;
    if (!proved)
        add_evidence(judgement,
                     "An extension that is linked against a second copy of %s gets the same "
                     "message.",
                     runtime->title);
    return (struct offence){
        .thread = judgement->thread,
        .call = {.runtime = runtime, .caller = caller},
        .clearance = unlocked ? CLEARANCE_UNLOCKED : CLEARANCE_FOREIGN,
        .proved = proved,
    };
}

/* Such a call never reaches the runtime. */
static struct offence find_refusal(struct judgement *judgement)
{
    vector_for_each (fact, &judgement->report->boundary.clearances) {
        const struct dialect *runtime = dialect_find(fact->runtime);
        if (!fact->refused || fact->thread != judgement->thread->id ||
            !dialect_interface(runtime)->title)
            continue;
        add_evidence(judgement, "Its environment pointer is null: such a thread is given none.");
        return (struct offence){
            .thread = judgement->thread,
            .call = {.runtime = runtime, .caller = thread_native_frame(judgement->thread)},
            .clearance = CLEARANCE_FOREIGN,
        };
    }
    return (struct offence){0};
}

static const char *say_breach(const struct judgement *judgement, const struct offence *offence)
{
    const struct dialect *runtime = offence->call.runtime;
    if (offence->clearance == CLEARANCE_UNLOCKED)
        return say(judgement, "without holding %s", dialect_interface(runtime)->lock ?: "its lock");
    if (offence->clearance == CLEARANCE_BORROWING)
        return "with another thread's environment";
    return say(judgement, "on a thread that is not attached to %s", runtime->title);
}

static void cite_threads(struct judgement *judgement, const struct offence *offence)
{
    struct report *report = judgement->report;
    const struct thread *lender =
        offence->lender ? report_find_thread(report, offence->lender) : NULL;
    if (lender)
        add_evidence(judgement,
                     "It uses the environment pointer of %s, which it kept in a variable.",
                     label_thread(&report->arena, report, lender));
    if (offence->thread != judgement->thread)
        add_evidence(judgement, "That call is in %s, which was running at the time of the crash.",
                     label_thread(&report->arena, report, offence->thread));
}

bool forbidden_call_root_cause(struct judgement *judgement, struct finding *finding)
{
    if (!is_own_crash(judgement))
        return false;
    struct offence offence = find_offence(judgement, judgement->thread);
    if (!offence.thread)
        offence = find_in_last_words(judgement);
    if (!offence.thread)
        offence = find_refusal(judgement);
    if (!offence.thread)
        offence = find_in_other_threads(judgement);
    if (!offence.thread)
        return false;

    const struct runtime_call *call = &offence.call;
    enum root_cause root_cause = offence.clearance == CLEARANCE_UNLOCKED ? ROOT_CAUSE_LOCK_NOT_HELD
                                                                         : ROOT_CAUSE_WRONG_THREAD;
    const char *interface = dialect_interface(call->runtime)->title;
    struct frame called = {.function = call->function ?: interface};
    const char *callee = label_function(&judgement->report->arena, &called);
    const char *breach = say_breach(judgement, &offence);
    cite_threads(judgement, &offence);
    *finding = (struct finding){
        .root_cause = root_cause,
        .confidence = offence.proved ? CONFIDENCE_CERTAIN : CONFIDENCE_LIKELY,
        .title = say(judgement, "%s called %s %s", frame_file_name(call->caller) ?: "Native code",
                     interface, breach),
        .summary = say(judgement, "%s called %s %s.",
                       say_code(judgement, call->caller, "Native code"), callee, breach),
        .fix = dialect_fix(call->runtime, root_cause),
        .fallback = root_cause == ROOT_CAUSE_LOCK_NOT_HELD
                        ? fix_for_caller(judgement, root_cause, NULL)
                        : NULL,
        .culprit = frame_file_name(call->caller),
    };
    return true;
}
