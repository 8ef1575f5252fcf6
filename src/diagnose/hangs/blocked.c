/* The words for a wait that does not end, and the advice that its facts bear out. */
#include "diagnose/hangs/activity.h"
#include "diagnose/hangs/stall.h"
#include "diagnose/rules.h"
#include "diagnose/wait_graph.h"
#include "names/labels.h"
#include "names/roles.h"

static void advise_on_other_process(struct judgement *judgement, const struct thread *thread)
{
    const struct report *report = judgement->report;
    const struct lock *wait = thread_wait(thread);
    const peer_list *peers = &thread->system_call.peers;
    int64_t other = peers->count > 0 ? peers->items[0].pid : wait->owner.id;
    if (report->job.id || !report->process.pid)
        return;
    if (wait->class == WAIT_CHILD || thread_waits_within(thread))
        add_next_step(judgement,
                      "See what the other process is doing: `inquest attach --children %" PRId64
                      "`.",
                      report->process.pid);
    else if (other)
        add_next_step(judgement,
                      "Judge the two together: `inquest attach %" PRId64 " %" PRId64 "`.",
                      report->process.pid, other);
}

/* One that wants a lock which the holder keeps while it waits; or NULL. */
static const struct thread *find_locked_out(const struct report *report,
                                            const struct thread *holder)
{
    AUTO_WAIT_GRAPH struct wait_graph graph = wait_graph_build(report);
    for (size_t i = 0; i < graph.count; i++) {
        const struct thread *waiter = &report->threads.items[i];
        if (!lock_can_be_held(&waiter->waits_for) || waiter->waits_for.class == WAIT_INTERPRETER)
            continue;
        vector_for_each (edge, &graph.edges[i])
            if (&report->threads.items[edge->holder] == holder && !edge->turn)
                return waiter;
    }
    return NULL;
}

static void advise_on_own_threads(struct judgement *judgement)
{
    struct report *report = judgement->report;
    if (!report_is_first_hand(report))
        return;
    const struct thread *locked_out = find_locked_out(report, judgement->thread);
    if (locked_out)
        add_next_step(judgement,
                      "Release %s before this wait: %s needs it, and may be the one that should "
                      "end the wait.",
                      label_lock(&report->arena, &locked_out->waits_for),
                      label_thread(&report->arena, report, locked_out));
    else if (report->threads.count > 1)
        add_next_step(judgement,
                      "Find which thread or task should have released or notified it; the "
                      "other stacks show where each one is.");
    else
        add_next_step(judgement,
                      "The process has no other thread that could end this wait: look for a lock "
                      "that is taken twice, or a thread that ended%s.",
                      report->process.forked ? " or that its fork left behind" : "");
}

static void advise_on_wait(struct judgement *judgement, const struct stall *stall)
{
    const struct thread *thread = stall->root;
    const struct report *report = judgement->report;
    const struct lock *wait = thread_wait(thread);
    bool awaits_other_process = thread->system_call.peers.count > 0 || wait->class == WAIT_CHILD ||
                                wait->owner_state == OWNER_OTHER_PROCESS ||
                                (stall->reason == STALL_UNCLEAR && process_wakers(report).peers &&
                                 thread_waits_within(thread));
    if (thread_communication(thread)) {
        if (!report->job.id && report->process.parent_pid)
            add_next_step(judgement, "Compare the ranks: `inquest attach --children %" PRId64 "`.",
                          report->process.parent_pid);
    } else if (stall->reason == STALL_UNANSWERED || wait->class == WAIT_SOCKET) {
        if (stall->reason != STALL_UNCLEAR)
            add_next_step(judgement, "Check the peer, and give the call a timeout.");
    } else if (thread->system_call.mutual) {
        add_next_step(judgement,
                      "Read the child's output to its end, and close its input, before "
                      "waiting for it: in Python, `communicate()` in place of `wait()`.");
    } else if (awaits_other_process) {
        advise_on_other_process(judgement, thread);
    } else if (stall->reason == STALL_UNCLEAR || thread_waits_for_work(thread)) {
        return;
    } else if (wait->owner_state == OWNER_THIS_PROCESS) {
        add_next_step(judgement,
                      "No other process has the pipe's other end. Close the end that this "
                      "one does not use, or find the thread that should be using it.");
    } else if (!thread_wakes_by_itself(thread) &&
               (thread->waits_for.kind || string_equals(thread->system_call.name, "futex"))) {
        advise_on_own_threads(judgement);
    }
}

static void cite_requests(struct judgement *judgement)
{
    const struct report *report = judgement->report;
    struct requests requests = process_unanswered_requests(report);
    if (requests.count > 0)
        add_evidence(
            judgement, "%s %s no answer, for up to %s.", text_count(requests.count, "request").text,
            requests.count == 1 ? "has had" : "have had", text_duration(requests.longest_ms).text);
    if (report->progress.backlog > 0 && requests.count > 0)
        add_evidence(judgement, "%s to be accepted.",
                     report->progress.backlog == 1 ? "One connection waits"
                                                   : say(judgement, "%" PRId64 " connections wait",
                                                         report->progress.backlog));
}

static void cite_circumstances(struct judgement *judgement, const struct stall *stall)
{
    struct report *report = judgement->report;
    const struct thread *waiter = stall->waiter;
    if (stall->count > 1)
        add_evidence(judgement, "%s stay put there.",
                     text_count(stall->count, stall->root->task ? "task" : "thread").text);
    if (waiter && waiter != stall->root && !thread_is_launcher(waiter))
        add_evidence(judgement, "Because of that, %s %s.",
                     label_thread(&report->arena, report, waiter),
                     say_wait(judgement, waiter) ?: "waits");
    cite_requests(judgement);

    if (!report->progress.observed_ms) {
        if (stall->reason == STALL_NO_WAKER && report->threads.count > 1 &&
            report_is_first_hand(report))
            add_evidence(judgement, "No thread is running.");
    } else if (stall->reason == STALL_NO_WAKER) {
        add_evidence(judgement, "Nothing moved, and no timer, client or other process is awaited.");
    } else if (stall->reason == STALL_PEERS && report->job.peers_stuck) {
        add_evidence(judgement, "Every process that could end the wait is waiting too.");
    } else if (stall->reason == STALL_UNCLEAR) {
        add_evidence(judgement, "Nothing moved in %s, which may be normal.",
                     text_duration(report->progress.observed_ms).text);
        if (process_wakers(report).own_handler)
            add_evidence(judgement, "The program has a signal handler, which may end this wait.");
    }
}

static const char *say_silence(const struct judgement *judgement,
                               const struct connection *connection, const peer_list *peers)
{
    const char *who = connection->unaccepted ? ", which has not even accepted the connection"
                      : peers->count == 1    ? say(judgement, ", where %s does nothing",
                                                   say_peer(judgement, peers->items))
                                             : "";
    return say(judgement, "has waited %s for an answer from %s%s",
               text_duration(connection->silent_ms).text, connection->address ?: "its peer", who);
}

bool blocked_verdict(struct judgement *judgement)
{
    struct report *report = judgement->report;
    struct stall stall = stall_find(report);
    if (!stall.reason)
        return false;

    judgement_focus(judgement, stall.root);
    const char *wait = say_wait(judgement, stall.root) ?: "waits";
    const struct connection *connection =
        progress_find_connection(&report->progress, thread_wait(stall.root)->key);
    if (connection && !connection->inbound)
        wait = say_silence(judgement, connection, &stall.root->system_call.peers);
    if (stall.reason == STALL_UNANSWERED)
        judgement->headline = "No answer from a peer";
    else if (stall.reason == STALL_REQUESTS)
        judgement->headline = "Requests stuck";
    else if (stall.reason == STALL_UNCLEAR && report->progress.observed_ms)
        judgement->headline = "Waiting";

    cite_circumstances(judgement, &stall);
    advise_on_wait(judgement, &stall);
    report->diagnosis.secondary = stall.reason == STALL_SUSPECTED || stall.reason == STALL_PEERS;
    bool may_be_idle = stall.reason == STALL_UNCLEAR && !report->progress.observed_ms;
    return conclude(judgement, CAUSE_BLOCKED,
                    stall.reason == STALL_UNCLEAR ? CONFIDENCE_POSSIBLE : CONFIDENCE_LIKELY,
                    "%s %s%s.", judgement->actor, wait,
                    may_be_idle ? ", which may be its normal state" : "");
}

/* An event loop whose tasks cannot be read shows its trouble only by its connections. */
bool unanswered_verdict(struct judgement *judgement)
{
    const struct report *report = judgement->report;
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

    judgement_focus(judgement, principal);
    judgement->headline = "No answer from a peer";
    add_evidence(judgement, "That goes for %s.", text_count(count, "connection").text);
    cite_requests(judgement);
    add_next_step(judgement, "Check the peer, and give the calls a timeout.");
    return conclude(judgement, CAUSE_BLOCKED, CONFIDENCE_LIKELY, "The process %s.",
                    say_silence(judgement, backend, &(peer_list){0}));
}
