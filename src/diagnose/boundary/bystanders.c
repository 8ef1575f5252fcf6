/* Code in which a bad pointer often comes to light, and seldom begins. */
#include "diagnose/boundary/rules.h"
#include "diagnose/rules.h"
#include "names/language.h"

static bool is_glue(const struct frame *frame)
{
    return frame->role == ROLE_GLUE && frame->language != LANGUAGE_JIT;
}

/* The runtime checks every access of such code, unless it asks for raw memory. */
static bool is_checked_code(const struct judgement *judgement, const struct frame *frame)
{
    return frame == judgement->top && frame_is_managed(frame) && !frame->native_method &&
           frame->role == ROLE_USER &&
           (frame_interface(frame)->deliberate_faults & FAULT_NULL_CHECK);
}

const struct frame *find_carrier(const struct judgement *judgement)
{
    const struct frame *frame = judgement->blamed, *last = vector_last(&judgement->thread->frames);
    while (frame < last && frame->role == ROLE_RUNTIME && !frame_is_managed(frame))
        frame++;
    return is_glue(frame) ? frame : NULL;
}

static bool blames_bystander(const struct judgement *judgement)
{
    const struct frame *blamed = judgement->blamed;
    enum cause cause = judgement->report->diagnosis.cause;
    if (!blamed || (cause != CAUSE_NULL_DEREFERENCE && cause != CAUSE_BAD_ADDRESS) ||
        !report_is_first_hand(judgement->report))
        return false;
    return find_carrier(judgement) || is_checked_code(judgement, blamed) ||
           (blamed->role == ROLE_RUNTIME && thread_native_frame(judgement->thread));
}

void bystander_advice(struct judgement *judgement)
{
    struct diagnosis *diagnosis = &judgement->report->diagnosis;
    if (!blames_bystander(judgement))
        return;
    diagnosis->culprit = NULL;
    diagnosis->confidence = MIN(diagnosis->confidence, CONFIDENCE_LIKELY);
    const struct frame *blamed = judgement->blamed, *carrier = find_carrier(judgement);
    if (carrier)
        add_first_step(judgement,
                       "%s only carries the call. Check its declared types against the C "
                       "prototype, and that its arguments are still alive.",
                       carrier->package ?: "The FFI");
    else if (frame_is_managed(blamed))
        add_first_step(judgement,
                       "%s code does not fault by itself: look at the native libraries, and at any "
                       "use of raw memory.",
                       language_title(blamed->language));
    else
        add_first_step(judgement, "The fault is inside %s, under a call from %s: check that first.",
                       blamed->package ?: "the runtime",
                       say_code(judgement, thread_native_frame(judgement->thread), NULL));
}
