/* Deadlocks whose cure is not to take locks in another order. */
#include "diagnose/waits/rules.h"
#include "names/labels.h"
#include "names/roles.h"

static const struct thread *thread_of_link(const struct report *report, size_t link)
{
    const typeof(report->diagnosis.cycle) *cycle = &report->diagnosis.cycle;
    return &report->threads.items[cycle->items[link % cycle->count].thread_index];
}

bool reentry_root_cause(struct judgement *judgement, struct finding *finding)
{
    struct report *report = judgement->report;
    const struct lock *lock = &judgement->thread->waits_for;
    if (report->diagnosis.cycle.count != 1 || !lock->reentry || !lock->reentered_by)
        return false;

    bool finalizer = lock->reentry == REENTRY_FINALIZER;
    const char *name = label_lock(&report->arena, lock);
    report->diagnosis.next_steps.count = 0;
    *finding = (struct finding){
        .root_cause = ROOT_CAUSE_LOCK_REENTRY,
        .confidence = CONFIDENCE_CERTAIN,
        .headline =
            finalizer ? "Lock re-entered by a finalizer" : "Lock re-entered by a signal handler",
        .summary =
            say(judgement, "The %s %s ran while its thread held %s, and needs that lock too.",
                finalizer ? "finalizer" : "signal handler", lock->reentered_by, name),
        .fix = say(judgement,
                   "Take no lock under %s, which can run between any two statements: note the work "
                   "there, and do it later. Or make %s reentrant, if what it guards may be seen "
                   "half changed.",
                   lock->reentered_by, name),
    };
    return true;
}

static struct finding explain_blocked_loop(struct judgement *judgement)
{
    return (struct finding){
        .root_cause = ROOT_CAUSE_EVENT_LOOP_BLOCKED,
        .confidence = CONFIDENCE_CERTAIN,
        .headline = "Event loop blocked on its own work",
        .summary = say(judgement,
                       "%s blocks the event loop's thread until a future is done, and only that "
                       "loop can complete it.",
                       judgement->actor),
        .fix = say(judgement,
                   "In %s, await the work and do not block for its result; or run %s on another "
                   "thread.",
                   judgement->actor, judgement->actor),
    };
}

static struct finding explain_suspended_holder(struct judgement *judgement,
                                               const struct thread *task, const struct lock *lock)
{
    struct report *report = judgement->report;
    const char *name = label_lock(&report->arena, lock);
    const char *resumer = label_thread(&report->arena, report, judgement->thread);
    focus_on_waiter(judgement, task);
    return (struct finding){
        .root_cause = ROOT_CAUSE_SUSPENDED_HOLDER,
        .confidence = CONFIDENCE_CERTAIN,
        .headline = "Lock held by a suspended task",
        .summary = say(judgement,
                       "%s was suspended while it held %s. Only %s can resume it, and that is "
                       "blocked until the lock is free.",
                       judgement->actor, name, resumer),
        .fix = say(judgement,
                   "Release %s before %s yields or awaits, or use a lock that suspends a task and "
                   "not its thread.",
                   name, judgement->actor),
    };
}

/* A task's own link says that it needs its turn, and the one before says what is wanted of it. */
bool turn_root_cause(struct judgement *judgement, struct finding *finding)
{
    struct report *report = judgement->report;
    const typeof(report->diagnosis.cycle) *cycle = &report->diagnosis.cycle;
    for (size_t i = 0; i < cycle->count; i++) {
        const struct lock *wanted = &cycle->items[(i + cycle->count - 1) % cycle->count].lock;
        bool for_future = wanted->class == WAIT_FUTURE || wanted->class == WAIT_TURN;
        if (cycle->items[i].lock.class != WAIT_TURN || (!for_future && !lock_can_be_held(wanted)))
            continue;
        report->diagnosis.next_steps.count = 0;
        focus_on_waiter(judgement, thread_of_link(report, i + 1));
        *finding = for_future
                       ? explain_blocked_loop(judgement)
                       : explain_suspended_holder(judgement, thread_of_link(report, i), wanted);
        return true;
    }
    return false;
}

/* The outermost of the frames that the loader called. */
static const struct frame *find_loaders_callee(const struct thread *thread)
{
    const struct frame *callee = NULL;
    vector_for_each (frame, &thread->frames) {
        if (frame->role == ROLE_USER || frame->role == ROLE_LIBRARY)
            callee = frame;
        else if (callee && string_starts_with(path_basename(frame->module), "ld-"))
            return callee;
    }
    return NULL;
}

static bool is_stuck(const struct thread *thread)
{
    return thread_stays_put(thread) && thread->system_call.name && !thread->system_call.timed;
}

/* The constructor may wait on a condition, which has no owner and so closes no cycle. */
bool loader_root_cause(struct judgement *judgement, struct finding *finding)
{
    struct report *report = judgement->report;
    if (!report_is_snapshot(report) || report->diagnosis.confidence < CONFIDENCE_LIKELY)
        return false;
    vector_for_each (waiter, &report->threads) {
        if (waiter->waits_for.class != WAIT_LOADER)
            continue;
        const struct thread *holder = report_find_thread(report, waiter->waits_for.owner.id);
        const struct frame *constructor = holder ? find_loaders_callee(holder) : NULL;
        if (!constructor || !is_stuck(holder) ||
            (judgement->thread != holder && judgement->thread != waiter))
            return false;

        const char *name = label_function(&report->arena, constructor);
        focus_on_waiter(judgement, holder);
        report->diagnosis.next_steps.count = 0;
        *finding = (struct finding){
            .root_cause = ROOT_CAUSE_LOADER_LOCK,
            .confidence = report->diagnosis.confidence,
            .headline = "Wait under the dynamic loader's lock",
            .summary =
                say(judgement,
                    "The loader holds its lock while it runs %s, which waits for %s; and %s "
                    "needs that lock.",
                    name, say_awaited(judgement, holder), say_thread_and_place(judgement, waiter)),
            .fix = say(judgement,
                       "Move the wait out of %s, into a function that is called once the library "
                       "is loaded: a constructor or destructor must not wait for another thread.",
                       name),
        };
        return true;
    }
    return false;
}
