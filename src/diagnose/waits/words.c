/* What the rules of this folder share. */
#include "diagnose/waits/rules.h"
#include "names/labels.h"
#include "names/roles.h"

void focus_on_waiter(struct inquiry *inquiry, const struct thread *thread)
{
    inquiry_focus(inquiry, thread);
    const struct frame *frame = thread_user_frame(thread);
    if (frame && frame->function) {
        inquiry->blamed = frame;
        inquiry->actor = label_function(&inquiry->report->arena, frame);
    }
}

const char *say_awaited(const struct inquiry *inquiry, const struct thread *thread)
{
    const struct system_call *call = &thread->system_call;
    if (thread->waits_for.kind)
        return label_lock(&inquiry->report->arena, &thread->waits_for);
    return call->object ?: say(inquiry, "a call of %s", call->name ?: "the system");
}

const char *say_thread_and_place(const struct inquiry *inquiry, const struct thread *thread)
{
    struct report *report = inquiry->report;
    const char *name = label_thread(&report->arena, report, thread);
    const struct frame *frame = thread_user_frame(thread);
    if (!frame || !frame->function)
        return name;
    const char *place = label_place(&report->arena, frame);
    return say(inquiry, "%s, in %s%s%s,", name, label_function(&report->arena, frame),
               place ? " at " : "", place ?: "");
}
