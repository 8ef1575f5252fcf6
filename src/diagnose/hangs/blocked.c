/* The words for a wait that does not end, and the advice that its facts bear out. */
#include "diagnose/hangs/activity.h"
#include "diagnose/hangs/stall.h"
#include "diagnose/rules.h"
#include "names/labels.h"
#include "names/roles.h"

static void advise_on_other_process(struct inquiry *inquiry, const struct thread *thread)
{
    const struct report *report = inquiry->report;
    const struct lock *wait = thread_wait(thread);
    const peer_list *peers = &thread->system_call.peers;
    int64_t other = peers->count > 0 ? peers->items[0].pid : wait->owner.id;
    if (report->job.id || !report->process.pid)
        return;
    if (wait->class == WAIT_CHILD || thread_waits_within(thread))
        add_next_step(inquiry,
                      "See what the other process is doing: `inquest attach --children %" PRId64
                      "`.",
                      report->process.pid);
    else if (other)
        add_next_step(inquiry, "Judge the two together: `inquest attach %" PRId64 " %" PRId64 "`.",
                      report->process.pid, other);
}

static void advise_on_own_threads(struct inquiry *inquiry)
{
    const struct report *report = inquiry->report;
    if (!report_is_first_hand(report))
        return;
    if (report->threads.count > 1)
        add_next_step(inquiry, "Find which thread or task should have released or notified it; the "
                               "other stacks show where each one is.");
    else
        add_next_step(inquiry,
                      "The process has no other thread that could end this wait: look for a lock "
                      "that is taken twice, or a thread that ended%s.",
                      report->process.forked ? " or that its fork left behind" : "");
}

static void advise_on_wait(struct inquiry *inquiry, const struct stall *stall)
{
    const struct thread *thread = stall->root;
    const struct report *report = inquiry->report;
    const struct lock *wait = thread_wait(thread);
    bool awaits_other_process = thread->system_call.peers.count > 0 || wait->class == WAIT_CHILD ||
                                wait->owner_state == OWNER_OTHER_PROCESS ||
                                (stall->reason == STALL_UNCLEAR && process_wakers(report).peers &&
                                 thread_waits_within(thread));
    if (thread_communication(thread)) {
        if (!report->job.id && report->process.parent_pid)
            add_next_step(inquiry, "Compare the ranks: `inquest attach --children %" PRId64 "`.",
                          report->process.parent_pid);
    } else if (stall->reason == STALL_UNANSWERED || wait->class == WAIT_SOCKET) {
        if (stall->reason != STALL_UNCLEAR)
            add_next_step(inquiry, "Check the peer, and give the call a timeout.");
    } else if (thread->system_call.mutual) {
        add_next_step(inquiry, "Read the child's output to its end, and close its input, before "
                               "waiting for it: in Python, `communicate()` in place of `wait()`.");
    } else if (awaits_other_process) {
        advise_on_other_process(inquiry, thread);
    } else if (stall->reason == STALL_UNCLEAR || thread_waits_for_work(thread)) {
        return;
    } else if (wait->owner_state == OWNER_THIS_PROCESS) {
        add_next_step(inquiry, "No other process has the pipe's other end. Close the end that this "
                               "one does not use, or find the thread that should be using it.");
    } else if (!thread_wakes_by_itself(thread) &&
               (thread->waits_for.kind || string_equals(thread->system_call.name, "futex"))) {
        advise_on_own_threads(inquiry);
    }
}

static void cite_requests(struct inquiry *inquiry)
{
    const struct report *report = inquiry->report;
    struct requests requests = process_unanswered_requests(report);
    if (requests.count > 0)
        add_evidence(
            inquiry, "%s %s no answer, for up to %s.", text_count(requests.count, "request").text,
            requests.count == 1 ? "has had" : "have had", text_duration(requests.longest_ms).text);
    if (report->progress.backlog > 0 && requests.count > 0)
        add_evidence(inquiry, "%s to be accepted.",
                     report->progress.backlog == 1
                         ? "One connection waits"
                         : say(inquiry, "%" PRId64 " connections wait", report->progress.backlog));
}

static void cite_circumstances(struct inquiry *inquiry, const struct stall *stall)
{
    struct report *report = inquiry->report;
    const struct thread *waiter = stall->waiter;
    if (stall->count > 1)
        add_evidence(inquiry, "%s stay put there.",
                     text_count(stall->count, stall->root->task ? "task" : "thread").text);
    if (waiter && waiter != stall->root && !thread_is_launcher(waiter))
        add_evidence(inquiry, "Because of that, %s %s.",
                     label_thread(&report->arena, report, waiter),
                     say_wait(inquiry, waiter) ?: "waits");
    cite_requests(inquiry);

    if (!report->progress.observed_ms) {
        if (stall->reason == STALL_NO_WAKER && report->threads.count > 1 &&
            report_is_first_hand(report))
            add_evidence(inquiry, "No thread is running.");
    } else if (stall->reason == STALL_NO_WAKER) {
        add_evidence(inquiry, "Nothing moved, and no timer, client or other process is awaited.");
    } else if (stall->reason == STALL_PEERS && report->job.peers_stuck) {
        add_evidence(inquiry, "Every process that could end the wait is waiting too.");
    } else if (stall->reason == STALL_UNCLEAR) {
        add_evidence(inquiry, "Nothing moved in %s, which may be normal.",
                     text_duration(report->progress.observed_ms).text);
    }
}

static const char *say_silence(const struct inquiry *inquiry, const struct connection *connection,
                               const peer_list *peers)
{
    const char *who = connection->unaccepted ? ", which has not even accepted the connection"
                      : peers->count == 1
                          ? say(inquiry, ", where %s does nothing", say_peer(inquiry, peers->items))
                          : "";
    return say(inquiry, "has waited %s for an answer from %s%s",
               text_duration(connection->silent_ms).text, connection->address ?: "its peer", who);
}

bool blocked_verdict(struct inquiry *inquiry)
{
    struct report *report = inquiry->report;
    struct stall stall = stall_find(report);
    if (!stall.reason)
        return false;

    inquiry_focus(inquiry, stall.root);
    const char *wait = say_wait(inquiry, stall.root) ?: "waits";
    const struct connection *connection =
        progress_find_connection(&report->progress, thread_wait(stall.root)->key);
    if (connection && !connection->inbound)
        wait = say_silence(inquiry, connection, &stall.root->system_call.peers);
    if (stall.reason == STALL_UNANSWERED)
        inquiry->headline = "No answer from a peer";
    else if (stall.reason == STALL_REQUESTS)
        inquiry->headline = "Requests stuck";
    else if (stall.reason == STALL_UNCLEAR && report->progress.observed_ms)
        inquiry->headline = "Waiting";

    cite_circumstances(inquiry, &stall);
    advise_on_wait(inquiry, &stall);
    report->diagnosis.secondary = stall.reason == STALL_SUSPECTED || stall.reason == STALL_PEERS;
    bool may_be_idle = stall.reason == STALL_UNCLEAR && !report->progress.observed_ms;
    return conclude(inquiry, CAUSE_BLOCKED,
                    stall.reason == STALL_UNCLEAR ? CONFIDENCE_POSSIBLE : CONFIDENCE_LIKELY,
                    "%s %s%s.", inquiry->actor, wait,
                    may_be_idle ? ", which may be its normal state" : "");
}

/* An event loop whose tasks cannot be read shows its trouble only by its connections. */
bool unanswered_verdict(struct inquiry *inquiry)
{
    const struct report *report = inquiry->report;
    struct requests requests = process_unanswered_requests(report);
    const struct connection *backend = NULL;
    size_t count = 0;
    vector_for_each (connection, &report->progress.unanswered) {
        if (connection->inbound ||
            (backend && !string_equals(backend->address, connection->address)))
            continue;
        if (connection->unaccepted ||
            (requests.count > 0 && connection->silent_ms >= LONG_WAIT_MS)) {
            backend = backend ?: connection;
            count++;
        }
    }
    const struct thread *principal = principal_thread(report);
    if (!backend || !principal || process_makes_progress(report) ||
        process_wakers(report).working_peers ||
        (requests.count == 0 && thread_wait(principal)->class != WAIT_POLL))
        return false;

    inquiry_focus(inquiry, principal);
    inquiry->headline = "No answer from a peer";
    add_evidence(inquiry, "That goes for %s.", text_count(count, "connection").text);
    cite_requests(inquiry);
    add_next_step(inquiry, "Check the peer, and give the calls a timeout.");
    return conclude(inquiry, CAUSE_BLOCKED, CONFIDENCE_LIKELY, "The process %s.",
                    say_silence(inquiry, backend, &(peer_list){0}));
}
