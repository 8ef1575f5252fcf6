#include "diagnose/hangs/stall.h"

#include "base/debug.h"
#include "base/hash.h"
#include "base/map.h"
#include "diagnose/hangs/activity.h"
#include "diagnose/wait_graph.h"
#include "names/roles.h"

/* What is the same for each wait of a process. */
struct situation {
    const struct report *report;
    const struct thread *principal;
    bool progresses, watched_long;
    struct wakers wakers;
    struct requests requests;
};

struct requests process_unanswered_requests(const struct report *report)
{
    struct requests requests = {0};
    vector_for_each (connection, &report->progress.unanswered) {
        if (connection->inbound) {
            requests.count++;
            requests.longest_ms = MAX(requests.longest_ms, connection->silent_ms);
        }
    }
    return requests;
}

static bool is_lock(const struct thread *thread)
{
    const struct lock *lock = &thread->waits_for;
    return lock->kind && lock->class != WAIT_INTERPRETER &&
           (lock_can_be_held(lock) || lock_has_places(lock));
}

/*
 * Of a peer on this host it is known that it does nothing; a remote one gets longer. Beside other
 * work, one silent connection may well be a long poll.
 */
static bool answer_is_overdue(const struct situation *situation, const struct thread *thread,
                              const struct connection *connection)
{
    bool is_long = connection->silent_ms >= LONG_WAIT_MS;
    if (situation->progresses)
        return is_long && situation->requests.longest_ms >= LONG_WAIT_MS;
    if (situation->wakers.outside && !thread_own_frame(thread) && thread != situation->principal)
        return false;
    return is_long || connection->unaccepted || (connection->local && !thread_wait(thread)->timed);
}

/* A worker that waits for its queue, or for its client's next request, keeps nobody waiting. */
static bool holds_up_requests(const struct situation *situation, const struct thread *waiter,
                              const struct thread *root)
{
    const struct lock *wait = thread_wait(root);
    if (situation->requests.count == 0 || !thread_own_frame(waiter) || wait->class == WAIT_SOCKET ||
        (wait->class == WAIT_QUEUE && waiter == root))
        return false;
    if (waiter == situation->principal && !is_lock(waiter) && situation->report->threads.count > 1)
        return false;
    if (situation->progresses)
        return is_lock(waiter) && situation->requests.longest_ms >= LONG_WAIT_MS;
    if (situation->requests.longest_ms >= LONG_WAIT_MS)
        return true;
    return thread_waits_within(root) && !situation->wakers.own_timers &&
           !situation->wakers.working_peers;
}

static enum stall_reason judge_wait_on_others(const struct situation *situation,
                                              const struct thread *root)
{
    const struct wakers *wakers = &situation->wakers;
    if (lock_can_be_held(&root->waits_for) && root->waits_for.owner.pid)
        return STALL_HELD;
    if (situation->report->job.peers_stuck)
        return STALL_PEERS;
    if (root->system_call.mutual && !situation->progresses && !wakers->timers && !wakers->outside)
        return STALL_PEERS;
    return STALL_UNCLEAR;
}

static enum stall_reason judge_wait_within(const struct situation *situation,
                                           const struct thread *waiter)
{
    const struct wakers *wakers = &situation->wakers;
    bool alone = !situation->progresses && !wakers->timers && !wakers->outside;
    if (alone && wakers->own_handler && !is_lock(waiter))
        return STALL_UNCLEAR;
    if (alone && !wakers->peers)
        return STALL_NO_WAKER;
    if (alone && situation->report->job.peers_stuck)
        return STALL_PEERS;
    if (is_lock(waiter) && situation->watched_long && !situation->progresses)
        return STALL_HELD;
    if (is_lock(waiter) || (alone && !wakers->working_peers))
        return STALL_UNCLEAR;
    return situation->report->process.dead_children.count > 0 ? STALL_UNCLEAR : STALL_NONE;
}

/* `root` is at the end of the waiter's chain of waits, and may be the waiter itself. */
static enum stall_reason judge_watched(const struct situation *situation,
                                       const struct thread *waiter, const struct thread *root)
{
    const struct connection *connection =
        progress_find_connection(&situation->report->progress, thread_wait(root)->key);
    if (thread_working_peer(root))
        return STALL_NONE;
    if (connection && !connection->inbound)
        return answer_is_overdue(situation, root, connection) ? STALL_UNANSWERED : STALL_UNCLEAR;
    if (thread_waits_for_work(root))
        return STALL_NONE;
    if (thread_communication(root))
        return STALL_UNCLEAR;
    if (holds_up_requests(situation, waiter, root))
        return STALL_REQUESTS;
    if (thread_wakes_by_itself(root))
        return STALL_NONE;
    if (thread_waits_within(root) || thread_motion(root) == MOTION_SPINNING)
        return judge_wait_within(situation, waiter);
    enum stall_reason reason = judge_wait_on_others(situation, root);
    return reason == STALL_UNCLEAR && waiter != situation->principal ? STALL_NONE : reason;
}

static enum stall_reason judge(const struct situation *situation, const struct thread *waiter,
                               const struct thread *root)
{
    bool in_wait = thread_wait(root)->class || thread_motion(root) == MOTION_SPINNING;
    if (!in_wait || !thread_stays_put(waiter) || !thread_stays_put(root))
        return STALL_NONE;
    enum stall_reason reason = judge_watched(situation, waiter, root);
    if (reason > STALL_UNCLEAR)
        return reason;
    if (stuck_was_suspected(situation->report) && waiter == situation->principal &&
        (reason || !thread_wakes_by_itself(root)))
        return STALL_SUSPECTED;
    return situation->progresses ? STALL_NONE : reason;
}

static uint64_t hash_place(const struct thread *thread)
{
    const struct frame *frame = thread_user_frame(thread) ?: thread_top_frame(thread);
    uint64_t hash = hash_number(HASH_START, thread_wait(thread)->class);
    return frame ? hash_number(hash_string(hash, frame->function), (uint64_t)frame->line) : hash;
}

struct candidate {
    struct stall stall;
    bool has_queue; /* others wait for a lock behind it */
};

static int compare_candidates(const struct candidate *a, const struct candidate *b)
{
    if (a->stall.reason != b->stall.reason)
        return COMPARE(a->stall.reason, b->stall.reason);
    bool a_is_own = thread_own_frame(a->stall.root), b_is_own = thread_own_frame(b->stall.root);
    bool a_is_awaited = a->stall.waiter, b_is_awaited = b->stall.waiter;
    return COMPARE(a->has_queue, b->has_queue)
               ?: COMPARE(a_is_own, b_is_own)
               ?: COMPARE(a_is_awaited, b_is_awaited)
                  ?: COMPARE(a->stall.count, b->stall.count)
                     ?: COMPARE(b->stall.root, a->stall.root);
}

static struct stall find_in_watched(const struct report *report, const struct thread *principal,
                                    const size_t *roots)
{
    struct situation situation = {
        .report = report,
        .principal = principal,
        .progresses = process_makes_progress(report),
        .watched_long = report->progress.observed_ms >= LONG_WAIT_MS,
        .wakers = process_wakers(report),
        .requests = process_unanswered_requests(report),
    };
    AUTO_ARENA struct arena scratch = {0};
    AUTO_MAP struct map by_place = {0};
    struct candidate best = {0};
    vector_for_each (waiter, &report->threads) {
        const struct thread *root = &report->threads.items[roots[waiter - report->threads.items]];
        if (waiter->pid || root->pid || (waiter != principal && !thread_user_frame(waiter)))
            continue;
        enum stall_reason reason = judge(&situation, waiter, root);
        if (!reason)
            continue;
        struct map_entry *entry =
            map_insert(&by_place, hash_number(hash_place(root), reason), NULL);
        if (!entry->pointer)
            entry->pointer = arena_new(&scratch, struct candidate);
        struct candidate *candidate = entry->pointer;
        candidate->stall.reason = reason;
        candidate->stall.root = candidate->stall.root ?: root;
        candidate->stall.count += waiter == root;
        candidate->has_queue |= is_lock(waiter) && (waiter != root || thread_own_frame(waiter));
        if (waiter == principal)
            candidate->stall.waiter = waiter;
        if (compare_candidates(candidate, &best) >= 0)
            best = *candidate;
    }
    debug("progress", "the process %s; timers %s, outside events %s; %zu requests are unanswered",
          situation.progresses ? "moves" : "stands still", situation.wakers.timers ? "yes" : "no",
          situation.wakers.outside ? "yes" : "no", situation.requests.count);
    return best.stall;
}

/* One look, as in a core or a log. */
static enum stall_reason judge_unwatched(const struct report *report, const struct thread *waiter,
                                         const struct thread *root)
{
    const struct thread *both[] = {waiter, root};
    array_for_each (thread, both)
        if (thread_wakes_by_itself(*thread) ||
            (!(*thread)->waits_for.kind && !(*thread)->system_call.name))
            return STALL_NONE;
    if (stuck_was_suspected(report))
        return STALL_SUSPECTED;
    vector_for_each (thread, &report->threads)
        if (!thread_stays_put(thread))
            return STALL_NONE;
    /* A runtime's own dump does not show whether a thread that could end the wait is at work. */
    if (!report_is_first_hand(report) && !root->system_call.name)
        return STALL_NONE;
    return thread_waits_for_work(root) ? STALL_UNCLEAR : STALL_NO_WAKER;
}

struct stall stall_find(const struct report *report)
{
    const struct thread *principal = principal_thread(report);
    if (!principal)
        return (struct stall){0};
    AUTO_WAIT_GRAPH struct wait_graph graph = wait_graph_build(report);
    const size_t *roots = wait_graph_find_roots(&graph);
    if (report->progress.observed_ms)
        return find_in_watched(report, principal, roots);
    const struct thread *root = &report->threads.items[roots[principal - report->threads.items]];
    return (struct stall){judge_unwatched(report, principal, root), root, principal, 1};
}
