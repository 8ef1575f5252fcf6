/* A collection that cannot begin, because a thread is asleep in native code that never yields to
 * it. */
#include "base/debug.h"
#include "diagnose/waits/rules.h"
#include "names/labels.h"
#include "names/roles.h"

static bool holds_up_collection(const struct thread *thread)
{
    vector_for_each (held, &thread->holds)
        if (held->class == WAIT_SAFEPOINT)
            return true;
    return false;
}

static const struct thread *find_collector(const struct report *report)
{
    vector_for_each (thread, &report->threads)
        if (thread->waits_for.class == WAIT_SAFEPOINT)
            return thread;
    return NULL;
}

bool safepoint_verdict(struct judgement *judgement)
{
    const struct thread *collector = find_collector(judgement->report);
    if (!collector)
        return false;
    vector_for_each (thread, &judgement->report->threads) {
        if (!holds_up_collection(thread))
            continue;
        if (!thread_stays_put(thread) || thread->system_call.timed) {
            debug("rule", "thread %" PRId64 " holds up a collection, but will go on", thread->id);
            continue;
        }
        focus_on_waiter(judgement, thread);
        return conclude(judgement, CAUSE_BLOCKED, CONFIDENCE_LIKELY,
                        "Meanwhile %s waits to collect, and every thread that allocates stops too.",
                        say_thread_and_place(judgement, collector));
    }
    return false;
}

static const struct frame *innermost_managed(const struct thread *thread)
{
    vector_for_each (frame, &thread->frames)
        if (frame_is_managed(frame) && frame->function)
            return frame;
    return NULL;
}

bool safepoint_root_cause(struct judgement *judgement, struct finding *finding)
{
    struct report *report = judgement->report;
    const struct frame *caller = innermost_managed(judgement->thread);
    if (!report_is_snapshot(report) || !caller || !holds_up_collection(judgement->thread) ||
        !find_collector(report) || report->diagnosis.confidence < CONFIDENCE_LIKELY)
        return false;

    const char *function = label_function(&report->arena, caller);
    report->diagnosis.next_steps.count = 0;
    *finding = (struct finding){
        .root_cause = ROOT_CAUSE_COLLECTION_BLOCKED,
        .confidence = CONFIDENCE_LIKELY,
        .headline = "Garbage collection waits for a native call",
        .summary =
            say(judgement,
                "A garbage collection needs every thread at a safepoint, and %s reaches none "
                "while its native call waits for %s.",
                function, say_awaited(judgement, judgement->thread)),
        .fix = say(judgement,
                   "Let the collector run during the call in %s: in Julia, `@ccall gc_safe=true` "
                   "(from 1.12) or `@threadcall`.",
                   function),
    };
    return true;
}
