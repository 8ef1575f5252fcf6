/* What several thread dumps in a row show, and one alone cannot: which threads did not move. */
#include "diagnose/jvm/rules.h"
#include "names/labels.h"
#include "names/roles.h"

/* A thread that waits for work stays put too, but holds up no one and waits for no one. */
static bool is_stuck(const struct thread *thread)
{
    const struct frame *top = thread_top_frame(thread);
    return top && thread->samples.taken > 1 && thread->samples.running == 0 &&
           (size_t)thread->samples.steady_frames == thread->frames.count &&
           thread_user_frame(thread) &&
           (thread->waits_for.kind || (!thread->daemon && !frame_is_waiting(top)));
}

void successive_dumps_advice(struct judgement *judgement)
{
    struct report *report = judgement->report;
    const struct thread *first = NULL;
    size_t count = 0;
    vector_for_each (thread, &report->threads) {
        if (is_stuck(thread)) {
            first = first ?: thread;
            count++;
        }
    }
    if (!first || report->diagnosis.cause == CAUSE_DEADLOCK)
        return;
    add_evidence(judgement, "In %s in a row, %s had the same stack, in %s%s.",
                 text_count((uint64_t)first->samples.taken, "dump").text,
                 label_thread(&report->arena, report, first),
                 label_function(&report->arena, thread_user_frame(first)),
                 count > 1 ? say(judgement, "; %s did not move either",
                                 text_count(count - 1, "other thread").text)
                           : "");
}
