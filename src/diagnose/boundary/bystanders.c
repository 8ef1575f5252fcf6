/* Code in which a bad pointer often comes to light, and seldom begins. */
#include "diagnose/boundary/rules.h"
#include "diagnose/rules.h"
#include "names/language.h"

static bool is_glue(const struct frame *frame)
{
    return frame->role == ROLE_GLUE && frame->language != LANGUAGE_JIT;
}

/* The runtime checks every access of such code, unless it asks for raw memory. */
static bool is_checked_code(const struct inquiry *inquiry, const struct frame *frame)
{
    return frame == inquiry->top && frame_is_managed(frame) && !frame->native_method &&
           frame->role == ROLE_USER &&
           (frame_interface(frame)->deliberate_faults & FAULT_NULL_CHECK);
}

const struct frame *find_carrier(const struct inquiry *inquiry)
{
    const struct frame *frame = inquiry->blamed, *last = vector_last(&inquiry->thread->frames);
    while (frame < last && frame->role == ROLE_RUNTIME && !frame_is_managed(frame))
        frame++;
    return is_glue(frame) ? frame : NULL;
}

static bool blames_bystander(const struct inquiry *inquiry)
{
    const struct frame *blamed = inquiry->blamed;
    enum cause cause = inquiry->report->diagnosis.cause;
    if (!blamed || (cause != CAUSE_NULL_DEREFERENCE && cause != CAUSE_BAD_ADDRESS) ||
        !report_is_first_hand(inquiry->report))
        return false;
    return find_carrier(inquiry) || is_checked_code(inquiry, blamed) ||
           (blamed->role == ROLE_RUNTIME && thread_native_frame(inquiry->thread));
}

void bystander_advice(struct inquiry *inquiry)
{
    struct diagnosis *diagnosis = &inquiry->report->diagnosis;
    if (!blames_bystander(inquiry))
        return;
    diagnosis->culprit = NULL;
    diagnosis->confidence = MIN(diagnosis->confidence, CONFIDENCE_LIKELY);
    const struct frame *blamed = inquiry->blamed, *carrier = find_carrier(inquiry);
    if (carrier)
        add_first_step(inquiry,
                       "%s only carries the call. Check its declared types against the C "
                       "prototype, and that its arguments are still alive.",
                       carrier->package ?: "The FFI");
    else if (frame_is_managed(blamed))
        add_first_step(inquiry,
                       "%s code does not fault by itself: look at the native libraries, and at any "
                       "use of raw memory.",
                       language_title(blamed->language));
    else
        add_first_step(inquiry, "The fault is inside %s, under a call from %s: check that first.",
                       blamed->package ?: "the runtime",
                       say_code(inquiry, thread_native_frame(inquiry->thread), NULL));
}
