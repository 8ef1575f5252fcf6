#include "logs/exports/rating.h"

#include "names/dialect.h"
#include "names/roles.h"

enum { BONUS = 4, END_FRAMES = 4 };

static bool is_outermost(const struct frame *frame)
{
    return name_matches_any(frame->function, WORDS("main", "*.[mM]ain", "java.lang.Thread.run",
                                                   "_bootstrap", "<module>", "<main>")) ||
           frame_is_startup(frame);
}

/* A thread dump reads as well backwards, with each stack upside down under its neighbour's name. */
static bool stacks_are_upright(const struct report *report)
{
    size_t upright = 0, inverted = 0;
    vector_for_each (thread, &report->threads) {
        size_t count = thread->frames.count;
        for (size_t i = 0; i < MIN(count / 2, END_FRAMES); i++) {
            upright += is_outermost(&thread->frames.items[count - 1 - i]);
            inverted += is_outermost(&thread->frames.items[i]);
        }
    }
    return upright > inverted;
}

/* One long stack under its header is worth much more than the same frames in scraps. */
size_t report_rate_stacks(const struct report *report)
{
    size_t frames = 0;
    vector_for_each (thread, &report->threads)
        vector_for_each (frame, &thread->frames)
            frames += frame->line ? 2 : 1; /* a frame that is broken in two loses its place */
    bool has_header = report->signal.name || panic_is_known(&report->panic);
    vector_for_each (message, &report->messages)
        has_header |= message->origin == MESSAGE_FATAL;
    return frames * frames * (has_header ? BONUS : 1) * (stacks_are_upright(report) ? BONUS : 1);
}
