/*
 * A rule says how sure it is if its facts are true. The verdict stays `certain` only if all of
 * those were read: each wait of its cycle, the frame that its title names, and whatever else a rule
 * has passed to rely_on().
 */
#include "base/debug.h"
#include "diagnose/rules.h"
#include "names/labels.h"

void rely_on(struct inquiry *inquiry, enum basis basis, const char *fact)
{
    if (basis != BASIS_READ && !inquiry->inferred)
        inquiry->inferred = fact;
}

void confidence_settle(struct inquiry *inquiry)
{
    struct report *report = inquiry->report;
    struct diagnosis *diagnosis = &report->diagnosis;
    vector_for_each (link, &diagnosis->cycle)
        if (link->lock.basis != BASIS_READ)
            rely_on(
                inquiry, link->lock.basis,
                say(inquiry,
                    lock_can_be_held(&link->lock) ? "who holds %s" : "who must end the wait for %s",
                    label_lock(&report->arena, &link->lock)));
    if (diagnosis->frame && diagnosis->frame->found_by == FOUND_BY_SCAN)
        rely_on(inquiry, BASIS_INFERRED,
                say(inquiry, "the frame of %s", label_function(&report->arena, diagnosis->frame)));

    if (!inquiry->inferred || diagnosis->confidence != CONFIDENCE_CERTAIN)
        return;
    debug("rule", "the verdict is likely and not certain: it rests on an inferred fact");
    diagnosis->confidence = CONFIDENCE_LIKELY;
    add_evidence(inquiry, "This is inferred, and was not read: %s.", inquiry->inferred);
}
