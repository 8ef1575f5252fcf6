/* A living process in which no rule has found a hang: what it is doing instead. */
#include "diagnose/hangs/activity.h"
#include "diagnose/rules.h"
#include "names/labels.h"
#include "names/roles.h"

/* A live snapshot has a signal only if a thread is still inside the handler of a crash. */
bool stuck_handler_verdict(struct inquiry *inquiry)
{
    struct report *report = inquiry->report;
    const struct thread *crashed = NULL;
    vector_for_each (thread, &report->threads)
        if (!crashed && thread->frames.count > 0 && thread->frames.items[0].handler)
            crashed = thread;
    if (!crashed || !report->signal.name || !report_is_first_hand(report))
        return false;

    inquiry_focus(inquiry, crashed);
    inquiry->headline = "Hung after a crash";
    struct number address = fault_address(inquiry);
    if (is_memory_fault(inquiry) && address.known)
        add_evidence(inquiry, "The fault was at address %#" PRIx64 "%s.", address.value,
                     address.value < NULL_PAGE_END ? ", through a null pointer" : "");
    add_next_step(inquiry, "Mend the crash in %s, and make its handler end the process.",
                  inquiry->actor);
    return conclude(inquiry, CAUSE_BLOCKED, CONFIDENCE_LIKELY,
                    "This hang is really a crash. %s took %s, and the handler %s.", inquiry->actor,
                    report->signal.name,
                    (thread_wakes_by_itself(crashed) ? NULL : say_wait(inquiry, crashed))
                        ?: "has not returned");
}

bool stopped_verdict(struct inquiry *inquiry)
{
    const struct thread *thread = principal_thread(inquiry->report);
    if (!thread || thread->activity != ACTIVITY_STOPPED ||
        report_source(inquiry->report) != SOURCE_LIVE)
        return false;
    inquiry_focus(inquiry, thread);
    inquiry->headline = "Stopped";
    return conclude(inquiry, CAUSE_BLOCKED, CONFIDENCE_POSSIBLE,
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

static const char *say_work(const struct inquiry *inquiry)
{
    struct report *report = inquiry->report;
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
        vector_append(&report->arena, &deeds, say(inquiry, "used %.0f%% of a CPU", percent));
    if (bytes >= 1 && bytes < (double)INT64_MAX)
        vector_append(&report->arena, &deeds,
                      say(inquiry, "moved %s", text_size((uint64_t)bytes).text));
    if (progress->turnover)
        vector_append(&report->arena, &deeds, "had connections or children come and go");
    if (deeds.count == 0)
        vector_append(&report->arena, &deeds, "had threads that woke, or wanted a CPU");
    AUTO_BUFFER struct buffer text = {0};
    text_add_list(&text, &deeds, deeds.count);
    return say(inquiry, "In %s it %s.", text_duration(progress->observed_ms).text, text.data);
}

static void describe_activity(struct inquiry *inquiry)
{
    const struct report *report = inquiry->report;
    const struct peer *peer = thread_working_peer(inquiry->thread);
    if (peer && thread_stays_put(inquiry->thread) && !thread_waits_for_work(inquiry->thread)) {
        inquiry->headline = "Waiting";
        conclude(inquiry, CAUSE_UNKNOWN, CONFIDENCE_POSSIBLE, "%s waits for %s, which is at work.",
                 inquiry->actor, say_peer(inquiry, peer));
    } else if (process_makes_progress(report)) {
        inquiry_focus(inquiry, busiest_thread(report));
        inquiry->headline = "Busy";
        conclude(inquiry, CAUSE_UNKNOWN, CONFIDENCE_POSSIBLE, "The process is at work. %s",
                 say_work(inquiry));
    } else {
        inquiry->headline = "Idle";
        conclude(inquiry, CAUSE_UNKNOWN, CONFIDENCE_POSSIBLE, "Nothing shows a hang: %s %s.",
                 label_thread(&inquiry->report->arena, report, inquiry->thread),
                 say_wait(inquiry, inquiry->thread) ?: "has nothing to do");
    }
}

bool snapshot_verdict(struct inquiry *inquiry)
{
    struct report *report = inquiry->report;
    inquiry_focus(inquiry, principal_thread(report));
    bool watched = report->progress.observed_ms && report->threads.count > 0;
    if (stuck_was_suspected(report)) {
        if (watched && process_makes_progress(report))
            add_evidence(inquiry, "It was still at work. %s", say_work(inquiry));
        inquiry->headline = report->kind == KIND_HANG ? "Stuck" : "Timed out";
        return conclude(
            inquiry, CAUSE_UNKNOWN, CONFIDENCE_POSSIBLE,
            "The process did not finish in time. The stacks show where it was, and no deadlock.");
    }
    if (watched) {
        describe_activity(inquiry);
        return true;
    }
    if (report->source.truncated) {
        report->diagnosis.title = "Incomplete snapshot";
        return conclude(inquiry, CAUSE_UNKNOWN, CONFIDENCE_POSSIBLE,
                        "Parts of this snapshot are missing, so it cannot show whether the process "
                        "is stuck.");
    }
    report->diagnosis.title = "No deadlock found";
    return conclude(inquiry, CAUSE_UNKNOWN, CONFIDENCE_POSSIBLE,
                    "Nothing in this snapshot of %s shows that it is stuck.",
                    text_count(report->threads.count, "thread").text);
}
