/* A living process in which no rule has found a hang: what it is doing instead. */
#include "diagnose/hangs/activity.h"
#include "diagnose/rules.h"
#include "names/dialect.h"
#include "names/labels.h"
#include "names/roles.h"
#include "report/recursion.h"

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

/* A JVM's dump that gives states gives locks too, also where nobody holds one. */
static bool shows_lock_holders(const struct report *report)
{
    vector_for_each (thread, &report->threads) {
        vector_for_each (lock, &thread->holds)
            if (lock->class != WAIT_INTERPRETER)
                return true;
        vector_for_each (frame, &thread->frames)
            if (frame->language == LANGUAGE_JAVA && thread->state)
                return true;
    }
    return report_is_first_hand(report);
}

/* The user's frame in which a thread is blocked on a lock, as far as names show that; or NULL. */
static const struct frame *find_lock_wait(const struct thread *thread)
{
    enum { DEEPEST_CALL = 10 };
    const struct frame *user = thread_user_frame(thread);
    for (size_t i = 0; user && i < DEEPEST_CALL && &thread->frames.items[i] < user; i++)
        if (thread->activity != ACTIVITY_RUNNING &&
            name_matches_any(thread->frames.items[i].function,
                             WORDS("*lll_lock_wait*", "*pthread_rwlock_[rw][dr]lock*",
                                   "sync.(?Mutex).Lock", "sync.(?RWMutex).*Lock",
                                   "java.util.concurrent.locks.*Lock.lock*")))
            return user;
    return NULL;
}

static void cite_lock_waits(struct judgement *judgement)
{
    enum { MOST_CITED = 3 };
    struct arena *arena = &judgement->report->arena;
    struct {
        const struct frame *frame;
        const char *state;
        size_t count;
    } places[MOST_CITED] = {0};
    vector_for_each (thread, &judgement->report->threads) {
        const struct frame *frame = find_lock_wait(thread);
        array_for_each (place, places) {
            if (!frame || (place->frame && !frames_are_alike(place->frame, frame)))
                continue;
            place->frame = frame;
            place->state = place->state ?: thread->state;
            place->count++;
            break;
        }
    }
    for (size_t i = 0; i < MOST_CITED && places[i].frame; i++) {
        const char *line = label_place(arena, places[i].frame);
        add_evidence(judgement, "%s %s for a lock in %s%s%s%s.",
                     text_count(places[i].count, "stack").text,
                     places[i].count == 1 ? "waits" : "wait",
                     label_function(arena, places[i].frame), line ? " at " : "", line ?: "",
                     places[i].state ? say(judgement, " (%s)", places[i].state) : "");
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
        return conclude(judgement, CAUSE_UNKNOWN, CONFIDENCE_POSSIBLE,
                        "The process did not finish in time. The stacks show where it was%s.",
                        report->source.truncated ? "" : ", and no deadlock");
    }
    if (watched && (!report->source.truncated || process_makes_progress(report))) {
        describe_activity(judgement);
        return true;
    }
    if (report->source.truncated) {
        report->diagnosis.title = "Incomplete snapshot";
        return conclude(judgement, CAUSE_UNKNOWN, CONFIDENCE_POSSIBLE,
                        "Parts of this snapshot are missing, so it cannot show whether the process "
                        "is stuck.");
    }
    if (!shows_lock_holders(report)) {
        cite_lock_waits(judgement);
        report->diagnosis.title = "Snapshot without lock holders";
        return conclude(judgement, CAUSE_UNKNOWN, CONFIDENCE_POSSIBLE,
                        "This snapshot of %s does not say who holds each lock, so it cannot show "
                        "a deadlock, or rule one out.",
                        text_count(report->threads.count, "thread").text);
    }
    report->diagnosis.title = "No deadlock found";
    return conclude(judgement, CAUSE_UNKNOWN, CONFIDENCE_POSSIBLE,
                    "Nothing in this snapshot of %s shows that it is stuck.",
                    text_count(report->threads.count, "thread").text);
}
