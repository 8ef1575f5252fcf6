#include "job/links.h"

#include "base/debug.h"
#include "base/map.h"
#include "diagnose/hangs/activity.h"
#include "diagnose/wait_graph.h"
#include "names/labels.h"
#include "names/roles.h"
#include "report/packed.h"

enum { MOST_GENERATIONS = 64 };

struct linking {
    struct map by_pid;
    struct report whole; /* every thread that stays put, each with its pid */
    index_list origins;  /* for each of those, its index in its own report */
};

static void linking_free(struct linking *linking)
{
    map_free(&linking->by_pid);
    arena_free(&linking->whole.arena);
}

static struct report *find_process(const struct linking *linking, int64_t pid)
{
    const struct map_entry *entry = map_find(&linking->by_pid, (uint64_t)pid);
    return entry ? entry->pointer : NULL;
}

static bool is_dormant(const struct report *report)
{
    return report->progress.observed_ms && !process_makes_progress(report) &&
           !process_wakers(report).timers;
}

static bool has_live_peer(const struct linking *linking, const struct report *report)
{
    vector_for_each (thread, &report->threads) {
        vector_for_each (peer, &thread->system_call.peers) {
            const struct report *other = find_process(linking, peer->pid);
            if (!other || !other->job.peers_stuck)
                return true;
        }
    }
    return false;
}

/* The largest set of processes that wait for nothing but each other. */
static void find_stuck(const struct linking *linking, const report_list *reports)
{
    vector_for_each (report, reports)
        (*report)->job.peers_stuck = is_dormant(*report) && !process_wakers(*report).outside;
    for (bool changed = true; changed;) {
        changed = false;
        vector_for_each (report, reports) {
            if ((*report)->job.peers_stuck && has_live_peer(linking, *report)) {
                (*report)->job.peers_stuck = false;
                changed = true;
            }
        }
    }
}

/* From outside, being examined looks like work. A peer's own report knows better. */
static void correct_peers(const struct linking *linking, struct report *report)
{
    vector_for_each (thread, &report->threads) {
        vector_for_each (peer, &thread->system_call.peers) {
            const struct report *other = find_process(linking, peer->pid);
            if (other && other->job.peers_stuck)
                peer->working = false;
            else if (other && process_makes_progress(other))
                peer->working = true;
        }
    }
}

static bool is_ancestor(const struct linking *linking, const struct report *elder,
                        const struct report *report)
{
    for (int i = 0; report && i < MOST_GENERATIONS; i++) {
        report = find_process(linking, report->process.parent_pid);
        if (report == elder)
            return true;
    }
    return false;
}

static const struct thread *find_child_waiter(const struct report *report)
{
    vector_for_each (thread, &report->threads)
        if (!thread->pid && thread_wait(thread)->class == WAIT_CHILD)
            return thread;
    return NULL;
}

/* A JVM waits for each child in a thread of its own, which then wakes the user's. */
static const struct thread *find_hidden_reaper(const struct report *report)
{
    const struct thread *reaper = find_child_waiter(report), *principal = principal_thread(report);
    bool stands_in = reaper && reaper != principal && !thread_user_frame(reaper) &&
                     thread_waits_within(principal) && !thread_wait(principal)->owner.id;
    return stands_in ? reaper : NULL;
}

static struct lock *wait_of(struct thread *thread)
{
    return thread->waits_for.kind ? &thread->waits_for : &thread->system_call.wait;
}

static void set_owner(struct lock *wait, const struct report *report, const struct thread *owner,
                      bool is_only_candidate)
{
    if (!owner)
        return;
    wait->owner = (struct party){.pid = report->process.pid, .id = owner->id};
    wait->owner_state = OWNER_OTHER_PROCESS;
    wait->basis = is_only_candidate && report->threads.count == 1 ? BASIS_READ : BASIS_INFERRED;
}

/* Of those that have the far end, a process's ancestor is the one that was meant to use it. */
static void link_far_end(const struct linking *linking, const struct report *report,
                         struct thread *thread)
{
    const peer_list *peers = &thread->system_call.peers;
    const struct report *holder = find_process(linking, peers->items[0].pid);
    vector_for_each (peer, peers) {
        const struct report *other = find_process(linking, peer->pid);
        if (other && is_ancestor(linking, other, report))
            holder = other;
    }
    if (!holder)
        return;
    const struct thread *reaper =
        is_ancestor(linking, holder, report) && !find_hidden_reaper(holder)
            ? find_child_waiter(holder)
            : NULL;
    /* A server may be woken by its clients, but not so as to read this child's output. */
    bool unread = thread->system_call.sending && peers->count == 1 && reaper && is_dormant(holder);
    if (!report->job.peers_stuck && !unread)
        return;
    debug("owner", "process %" PRId64 " is taken to owe thread %" PRId64 " the end of its wait",
          holder->process.pid, thread->id);
    set_owner(wait_of(thread), holder, reaper ?: principal_thread(holder), peers->count == 1);
}

static void link_thread(const struct linking *linking, const struct report *report,
                        struct thread *thread)
{
    struct lock *wait = wait_of(thread);
    const peer_list *peers = &thread->system_call.peers;
    int64_t named = wait->owner.pid ? wait->owner.id : 0;
    if (wait->owner.pid)
        wait->owner = (struct party){0};
    if (peers->count == 0 || thread->system_call.external)
        return;

    if (wait->class == WAIT_CHILD) {
        const struct report *child = find_process(linking, peers->items[0].pid);
        if (child && (peers->count == 1 || report->job.peers_stuck))
            set_owner(wait, child, report_find_thread(child, child->process.pid),
                      peers->count == 1);
    } else if (wait->class == WAIT_MUTEX && named) {
        vector_for_each (peer, peers) {
            const struct report *holder = find_process(linking, peer->pid);
            if (holder && report_find_thread(holder, named))
                wait->owner = (struct party){.pid = peer->pid, .id = named};
        }
    } else {
        link_far_end(linking, report, thread);
    }
}

static void add_process(struct linking *linking, const struct report *report)
{
    const struct thread *reaper = report->job.peers_stuck ? find_hidden_reaper(report) : NULL;
    const struct thread *principal = principal_thread(report);
    vector_for_each (thread, &report->threads) {
        if (thread->pid || !thread->movement.watched || !thread_stays_put(thread))
            continue;
        struct thread *node = report_add_thread(&linking->whole);
        vector_append(&linking->whole.arena, &linking->origins,
                      (size_t)(thread - report->threads.items));
        *node = *thread;
        node->pid = report->process.pid;
        bool stands_for_reaper = reaper && thread == principal;
        if (stands_for_reaper) {
            node->waits_for = (struct lock){0};
            node->system_call = reaper->system_call;
        }
        link_thread(linking, report, node);
        if (stands_for_reaper)
            node->system_call.wait.basis = BASIS_INFERRED;
    }
}

static const char *name_guest(struct arena *arena, const struct report *home,
                              const struct thread *thread)
{
    const struct process *process = &home->process;
    const char *name =
        arena_format(arena, "process %" PRId64 " (%s)", process->pid, process->name ?: "unnamed");
    if (thread->id == process->pid)
        return name;
    return arena_format(arena, "%s of %s", label_thread(arena, home, thread), name);
}

/* The copy shares nothing with the reports that the threads came from. */
static void copy_guests(struct report *report, const struct report *guests)
{
    AUTO_BUFFER struct buffer packed = {0};
    report_pack(&packed, guests);
    AUTO_REPORT struct report *copy = report_unpack(buffer_slice(&packed));
    vector_for_each (thread, &copy->threads)
        *report_add_thread(report) = *thread;
    arena_adopt(&report->arena, &copy->arena);
    report_classify(report);
}

static void import_cycle(struct linking *linking, const index_list *cycle)
{
    struct arena *scratch = &linking->whole.arena;
    const struct thread *nodes = linking->whole.threads.items;
    struct report *host = find_process(linking, nodes[cycle->items[0]].pid);
    struct report guests = {0};
    vector_for_each (index, cycle) {
        struct thread node = nodes[*index];
        const struct report *home = find_process(linking, node.pid);
        if (home == host)
            continue;
        node.name = name_guest(scratch, home, &home->threads.items[linking->origins.items[*index]]);
        vector_append(scratch, &guests.threads, node);
    }
    if (guests.threads.count == 0)
        return;
    vector_for_each (index, cycle) {
        if (nodes[*index].pid != host->process.pid)
            continue;
        struct thread *thread = &host->threads.items[linking->origins.items[*index]];
        thread->waits_for = nodes[*index].waits_for;
        thread->system_call = nodes[*index].system_call;
    }
    copy_guests(host, &guests);
}

void links_follow(const report_list *reports)
{
    AUTO(linking_free) struct linking linking = {0};
    vector_for_each (report, reports)
        map_insert(&linking.by_pid, (uint64_t)(*report)->process.pid, NULL)->pointer = *report;
    find_stuck(&linking, reports);
    vector_for_each (report, reports)
        correct_peers(&linking, *report);
    vector_for_each (report, reports)
        add_process(&linking, *report);

    AUTO_WAIT_GRAPH struct wait_graph graph = wait_graph_build(&linking.whole);
    cycle_list cycles = wait_graph_find_cycles(&graph, &linking.whole);
    vector_for_each (cycle, &cycles)
        import_cycle(&linking, cycle);
}
