/* A writer that waits for readers who will never leave. */
#include "diagnose/root_cause.h"
#include "diagnose/rules.h"
#include "names/labels.h"

static bool wants_to_write(const struct thread *thread)
{
    return thread->waits_for.class == WAIT_RWLOCK && !thread->waits_for.shared;
}

static const struct thread *writer_behind_readers(const struct report *report)
{
    vector_for_each (thread, &report->threads)
        if (wants_to_write(thread) && thread->waits_for.readers > 0 && !thread->waits_for.owner.id)
            return thread;
    return NULL;
}

/* The lock only counts its readers. But if no thread can go on, then neither can they. */
bool unknown_reader_verdict(struct judgement *judgement)
{
    struct report *report = judgement->report;
    const struct thread *writer = writer_behind_readers(report);
    if (!writer || !report_all_threads_wait(report))
        return false;

    judgement_focus(judgement, writer);
    vector_append(&report->arena, &report->diagnosis.deadlocked,
                  (size_t)(writer - report->threads.items));
    const char *lock = label_lock(&report->arena, &writer->waits_for);
    const char *name = label_thread(&report->arena, report, writer);
    add_evidence(judgement,
                 "The lock counts %s, and does not record who. Either %s holds it for reading "
                 "itself, or a thread that waits behind it does.",
                 text_count((uint64_t)writer->waits_for.readers, "reader").text, name);
    add_next_step(judgement,
                  "See whether %s already holds %s for reading: a read lock cannot be upgraded.",
                  judgement->actor, lock);
    add_next_step(judgement, "If not, find which of the other threads took it for reading, and "
                             "release it there before that thread waits.");
    return conclude(judgement, CAUSE_DEADLOCK, CONFIDENCE_LIKELY,
                    "%s waits for the readers of %s to leave, and every thread is waiting.",
                    judgement->actor, lock);
}

static const struct lock *own_read_hold(const struct thread *thread)
{
    const char *wanted = thread->waits_for.id;
    vector_for_each (held, &thread->holds)
        if (held->shared && wanted && string_equals(held->id, wanted))
            return held;
    return NULL;
}

bool lock_upgrade_root_cause(struct judgement *judgement, struct finding *finding)
{
    struct report *report = judgement->report;
    vector_for_each (link, &report->diagnosis.cycle) {
        const struct thread *thread = &report->threads.items[link->thread_index];
        const struct lock *held = wants_to_write(thread) ? own_read_hold(thread) : NULL;
        if (!held)
            continue;

        judgement_focus(judgement, thread);
        const char *lock = label_lock(&report->arena, held);
        rely_on(judgement, held->basis, say(judgement, "who holds %s", lock));
        report->diagnosis.next_steps.count = 0;
        *finding = (struct finding){
            .root_cause = ROOT_CAUSE_LOCK_UPGRADE,
            .confidence = CONFIDENCE_CERTAIN,
            .headline = "Read lock upgraded to a write lock",
            .summary = say(judgement,
                           "%s asks to write under %s while its thread holds that for reading, "
                           "and a writer waits for every reader to leave.",
                           judgement->actor, lock),
            .fix = say(judgement,
                       "Release the read lock on %s before taking the write lock, and then check "
                       "again what was read; or take the write lock from the start.",
                       lock),
        };
        return true;
    }
    return false;
}
