/*
 * A rule says how sure it is if its facts are true. The verdict stays `certain` only if all of
 * those were read: each wait of its cycle, the frame that its title names, and whatever else a rule
 * has passed to rely_on().
 */
#include "base/debug.h"
#include "diagnose/rules.h"
#include "names/labels.h"

void rely_on(struct judgement *judgement, enum basis basis, const char *fact)
{
    if (basis != BASIS_READ && !judgement->inferred)
        judgement->inferred = fact;
}

void confidence_settle(struct judgement *judgement)
{
    struct report *report = judgement->report;
    struct diagnosis *diagnosis = &report->diagnosis;
    vector_for_each (link, &diagnosis->cycle)
        if (link->lock.basis != BASIS_READ)
            rely_on(
                judgement, link->lock.basis,
                say(judgement,
                    lock_can_be_held(&link->lock) ? "who holds %s" : "who must end the wait for %s",
                    label_lock(&report->arena, &link->lock)));
    if (diagnosis->frame && diagnosis->frame->found_by == FOUND_BY_SCAN)
        rely_on(
            judgement, BASIS_INFERRED,
            say(judgement, "the frame of %s", label_function(&report->arena, diagnosis->frame)));

    if (!judgement->inferred || diagnosis->confidence != CONFIDENCE_CERTAIN)
        return;
    debug("rule", "the verdict is likely and not certain: it rests on an inferred fact");
    diagnosis->confidence = CONFIDENCE_LIKELY;
    add_evidence(judgement, "This is inferred, and was not read: %s.", judgement->inferred);
}
