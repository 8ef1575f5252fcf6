/* What the rules of this folder share. */
#include "diagnose/waits/rules.h"
#include "names/labels.h"
#include "names/roles.h"

void focus_on_waiter(struct judgement *judgement, const struct thread *thread)
{
    judgement_focus(judgement, thread);
    const struct frame *frame = thread_user_frame(thread);
    if (frame && frame->function) {
        judgement->blamed = frame;
        judgement->actor = label_function(&judgement->report->arena, frame);
    }
}

const char *say_awaited(const struct judgement *judgement, const struct thread *thread)
{
    const struct system_call *call = &thread->system_call;
    if (thread->waits_for.kind)
        return label_lock(&judgement->report->arena, &thread->waits_for);
    return call->object ?: say(judgement, "a call of %s", call->name ?: "the system");
}

const char *say_thread_and_place(const struct judgement *judgement, const struct thread *thread)
{
    struct report *report = judgement->report;
    const char *name = label_thread(&report->arena, report, thread);
    const struct frame *frame = thread_user_frame(thread);
    if (!frame || !frame->function)
        return name;
    const char *place = label_place(&report->arena, frame);
    return say(judgement, "%s, in %s%s%s,", name, label_function(&report->arena, frame),
               place ? " at " : "", place ?: "");
}
