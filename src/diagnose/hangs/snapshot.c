/* A living process in which no rule has found a hang: what it is doing instead. */
#include "diagnose/hangs/activity.h"
#include "diagnose/rules.h"
#include "names/labels.h"
#include "names/roles.h"

/* A live snapshot has a signal only if a thread is still inside the handler of a crash. */
bool stuck_handler_verdict(struct judgement *judgement)
{
    struct report *report = judgement->report;
    const struct thread *crashed = NULL;
    vector_for_each (thread, &report->threads)
        if (!crashed && thread->frames.count > 0 && thread->frames.items[0].handler)
            crashed = thread;
    if (!crashed || !report->signal.name || !report_is_first_hand(report))
        return false;

    judgement_focus(judgement, crashed);
    judgement->headline = "Hung after a crash";
    struct number address = fault_address(judgement);
    if (is_memory_fault(judgement) && address.known)
        add_evidence(judgement, "The fault was at address %#" PRIx64 "%s.", address.value,
                     address.value < NULL_PAGE_END ? ", through a null pointer" : "");
    add_next_step(judgement, "Mend the crash in %s, and make its handler end the process.",
                  judgement->actor);
    return conclude(judgement, CAUSE_BLOCKED, CONFIDENCE_LIKELY,
                    "This hang is really a crash. %s took %s, and the handler %s.",
                    judgement->actor, report->signal.name,
                    (thread_wakes_by_itself(crashed) ? NULL : say_wait(judgement, crashed))
                        ?: "has not returned");
}

bool stopped_verdict(struct judgement *judgement)
{
    const struct thread *thread = principal_thread(judgement->report);
    if (!thread || thread->activity != ACTIVITY_STOPPED ||
        report_source(judgement->report) != SOURCE_LIVE)
        return false;
    judgement_focus(judgement, thread);
    judgement->headline = "Stopped";
    return conclude(judgement, CAUSE_BLOCKED, CONFIDENCE_POSSIBLE,
                    "A signal has stopped the process, so it does nothing until it gets SIGCONT.");
}

static const struct thread *busiest_thread(const struct report *report)
{
    const struct thread *busiest = principal_thread(report);
    vector_for_each (thread, &report->threads)
        if (thread->movement.cpu_ms > busiest->movement.cpu_ms && thread_user_frame(thread))
            busiest = thread;
    return busiest;
}

static const char *say_work(const struct judgement *judgement)
{
    struct report *report = judgement->report;
    const struct progress *progress = &report->progress;
    double percent = 0, bytes = 0;
    vector_for_each (thread, &report->threads) {
        percent += (double)thread->samples.cpu_percent;
        bytes += (double)thread->movement.bytes;
    }
    /* The kernel counts a socket's bytes for the thread too, if it used read() and write(). */
    bytes = MAX(bytes, (double)progress->socket_bytes);

    string_list deeds = {0};
    if (percent >= 1)
        vector_append(&report->arena, &deeds, say(judgement, "used %.0f%% of a CPU", percent));
    if (bytes >= 1 && bytes < (double)INT64_MAX)
        vector_append(&report->arena, &deeds,
                      say(judgement, "moved %s", text_size((uint64_t)bytes).text));
    if (progress->turnover)
        vector_append(&report->arena, &deeds, "had connections or children come and go");
    if (deeds.count == 0)
        vector_append(&report->arena, &deeds, "had threads that woke, or wanted a CPU");
    AUTO_BUFFER struct buffer text = {0};
    text_add_list(&text, &deeds, deeds.count);
    return say(judgement, "In %s it %s.", text_duration(progress->observed_ms).text, text.data);
}

static void describe_activity(struct judgement *judgement)
{
    const struct report *report = judgement->report;
    const struct peer *peer = thread_working_peer(judgement->thread);
    if (peer && thread_stays_put(judgement->thread) && !thread_waits_for_work(judgement->thread)) {
        judgement->headline = "Waiting";
        conclude(judgement, CAUSE_UNKNOWN, CONFIDENCE_POSSIBLE,
                 "%s waits for %s, which is at work.", judgement->actor, say_peer(judgement, peer));
    } else if (process_makes_progress(report)) {
        judgement_focus(judgement, busiest_thread(report));
        judgement->headline = "Busy";
        conclude(judgement, CAUSE_UNKNOWN, CONFIDENCE_POSSIBLE, "The process is at work. %s",
                 say_work(judgement));
    } else {
        judgement->headline = "Idle";
        conclude(judgement, CAUSE_UNKNOWN, CONFIDENCE_POSSIBLE, "Nothing shows a hang: %s %s.",
                 label_thread(&judgement->report->arena, report, judgement->thread),
                 say_wait(judgement, judgement->thread) ?: "has nothing to do");
    }
}

bool snapshot_verdict(struct judgement *judgement)
{
    struct report *report = judgement->report;
    judgement_focus(judgement, principal_thread(report));
    bool watched = report->progress.observed_ms && report->threads.count > 0;
    if (stuck_was_suspected(report)) {
        if (watched && process_makes_progress(report))
            add_evidence(judgement, "It was still at work. %s", say_work(judgement));
        judgement->headline = report->kind == KIND_HANG ? "Stuck" : "Timed out";
        return conclude(
            judgement, CAUSE_UNKNOWN, CONFIDENCE_POSSIBLE,
            "The process did not finish in time. The stacks show where it was, and no deadlock.");
    }
    if (watched) {
        describe_activity(judgement);
        return true;
    }
    if (report->source.truncated) {
        report->diagnosis.title = "Incomplete snapshot";
        return conclude(judgement, CAUSE_UNKNOWN, CONFIDENCE_POSSIBLE,
                        "Parts of this snapshot are missing, so it cannot show whether the process "
                        "is stuck.");
    }
    report->diagnosis.title = "No deadlock found";
    return conclude(judgement, CAUSE_UNKNOWN, CONFIDENCE_POSSIBLE,
                    "Nothing in this snapshot of %s shows that it is stuck.",
                    text_count(report->threads.count, "thread").text);
}
