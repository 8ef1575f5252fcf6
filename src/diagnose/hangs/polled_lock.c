/* A thread that seems only to sleep, in a library that waits for a lock by trying again and again.
 */
#include "diagnose/hangs/activity.h"
#include "diagnose/rules.h"
#include "names/dialect.h"
#include "names/roles.h"

/* The innermost function with a name in the module that sleeps, which may be stripped; or NULL. */
static const char *sleeping_function(const struct thread *thread)
{
    const struct frame *sleeper = thread_blamed_frame(thread);
    if (!sleeper || thread_wait(thread)->class != WAIT_SLEEP || !thread_stays_put(thread))
        return NULL;
    vector_for_each (frame, &thread->frames)
        if (frame >= sleeper && (frame->function || !string_equals(frame->module, sleeper->module)))
            return string_equals(frame->module, sleeper->module) ? frame->function : NULL;
    return NULL;
}

static const struct polled_lock *polled_by(const struct thread *thread)
{
    const char *function = sleeping_function(thread);
    for (const struct dialect *const *dialect = dialect_table; function && *dialect; dialect++)
        if ((*dialect)->polled_lock &&
            name_matches_any(function, (*dialect)->polled_lock->functions))
            return (*dialect)->polled_lock;
    return NULL;
}

bool polled_lock_verdict(struct judgement *judgement)
{
    const struct report *report = judgement->report;
    if (process_makes_progress(report))
        return false;
    vector_for_each (thread, &report->threads) {
        const struct polled_lock *lock = polled_by(thread);
        if (!lock)
            continue;
        bool stays = report->progress.observed_ms || stuck_was_suspected(report);
        judgement_focus(judgement, thread);
        add_evidence(judgement,
                     "It sleeps and tries again, until it gets that or its time runs out.");
        add_next_step(judgement, "%s", lock->advice);
        return conclude(judgement, CAUSE_BLOCKED, stays ? CONFIDENCE_LIKELY : CONFIDENCE_POSSIBLE,
                        "%s waits for %s.", judgement->actor, lock->name);
    }
    return false;
}
