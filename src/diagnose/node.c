/* What goes wrong in Node.js alone: V8's heap is full, or the event loop does not turn. */
#include "base/debug.h"
#include "diagnose/hangs/activity.h"
#include "diagnose/hangs/stall.h"
#include "diagnose/rules.h"
#include "names/labels.h"
#include "names/roles.h"

/* The last one counts, and V8 takes either spelling. */
static void read_limit(struct slice options, uint64_t *megabytes)
{
    for (struct slice word; (word = slice_take_word(&options)).size > 0;)
        if (slice_skip(&word, "--max-old-space-size=") ||
            slice_skip(&word, "--max_old_space_size="))
            slice_take_decimal(&word, megabytes);
}

/* In MB, or 0 if none is known to be set. The command line overrides the environment. */
static uint64_t heap_limit(const struct report *report)
{
    uint64_t megabytes = 0;
    read_limit(slice_of(pairs_get(&report->surroundings.settings, "NODE_OPTIONS")), &megabytes);
    vector_for_each (word, &report->process.command)
        read_limit(slice_of(*word), &megabytes);
    return megabytes;
}

/* From the last line such as "Mark-Compact 47.9 (81.0) -> 47.2 (81.0) MB, …"; or 0. */
static uint64_t megabytes_in_use(const struct report *report)
{
    uint64_t megabytes = 0;
    vector_for_each (message, &report->messages) {
        struct slice text = slice_of(message->text);
        if (slice_skip_past(&text, "Mark-") && slice_skip_past(&text, ") -> "))
            slice_take_decimal(&text, &megabytes);
    }
    return megabytes;
}

/* Node.js says so in the same words in a log and in its memory. */
bool node_heap_verdict(struct judgement *judgement)
{
    const char *message =
        find_message(judgement, MESSAGE_FATAL, WORDS("JavaScript heap out of memory"));
    if (!message)
        return false;

    uint64_t limit = heap_limit(judgement->report), in_use = megabytes_in_use(judgement->report);
    add_evidence(judgement, "The process said: %s", message);
    const struct frame *frame = thread_user_frame(judgement->thread);
    if (frame && frame->language == LANGUAGE_JAVASCRIPT) {
        judgement->blamed = frame;
        add_next_step(judgement, "See whether %s, which was allocating, keeps what it makes.",
                      label_function(&judgement->report->arena, frame));
    }
    add_next_step(judgement, "Run with `--heapsnapshot-near-heap-limit=1` to see what fills the "
                             "heap, or raise `--max-old-space-size` if the program needs more.");

    judgement->headline = "JavaScript heap out of memory";
    /* One array or table that grows past V8's largest ends the same way, well below any limit. */
    if (limit && (!in_use || in_use >= limit / 2))
        return conclude(judgement, CAUSE_OUT_OF_MEMORY, CONFIDENCE_CERTAIN,
                        "The JavaScript heap ran out of room under its limit of %" PRIu64 " MB.",
                        limit);
    return conclude(judgement, CAUSE_OUT_OF_MEMORY, CONFIDENCE_CERTAIN,
                    "The JavaScript heap had no room for an allocation%s.",
                    in_use ? say(judgement, ", with %" PRIu64 " MB in use", in_use) : "");
}

/* An idle loop has no JavaScript on its stack. A script that serves nobody may wait as it likes. */
bool event_loop_verdict(struct judgement *judgement)
{
    const struct report *report = judgement->report;
    const struct thread *thread = report_find_thread(report, report->process.pid);
    const struct frame *caller = thread ? thread_user_frame(thread) : NULL;
    if (!caller || caller->language != LANGUAGE_JAVASCRIPT || !report->progress.listening ||
        !thread_wait(thread)->class || !thread_stays_put(thread))
        return false;

    bool clients_wait =
        report->progress.backlog > 0 || process_unanswered_requests(report).count > 0;
    debug("progress", "a server's event loop waits inside JavaScript, and %s waits for it",
          clients_wait ? "a client" : "nobody");
    judgement_focus(judgement, thread);
    judgement->headline = "Event loop blocked";
    if (clients_wait)
        add_evidence(judgement, "Clients are waiting for it.");
    add_next_step(judgement, "Use the asynchronous form of the call at %s, or move it to a Worker.",
                  label_place(&judgement->report->arena, thread_own_frame(thread) ?: caller)
                      ?: judgement->actor);
    bool is_long = report->progress.observed_ms >= LONG_WAIT_MS;
    return conclude(judgement, CAUSE_BLOCKED,
                    clients_wait && is_long ? CONFIDENCE_LIKELY : CONFIDENCE_POSSIBLE,
                    "For all of %s, %s has waited in a synchronous call, and the server can answer "
                    "nobody until that returns.",
                    text_duration(report->progress.observed_ms).text, judgement->actor);
}
