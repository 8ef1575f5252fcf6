/* A wait that can never end: a cycle in the wait-for graph, or a lock whose owner is gone. */
#include "diagnose/rules.h"
#include "diagnose/wait_graph.h"
#include "names/labels.h"
#include "names/roles.h"

enum { MOST_OTHER_CYCLES = 5 };

static struct cycle_link *record_link(struct report *report, size_t index)
{
    const struct thread *thread = &report->threads.items[index];
    vector_append(&report->arena, &report->diagnosis.deadlocked, index);
    struct cycle_link *link = vector_push(&report->arena, &report->diagnosis.cycle);
    *link = (struct cycle_link){
        .thread = thread->id,
        .thread_name = thread->name,
        .lock = *thread_wait(thread),
        .holder = thread_wait(thread)->owner.id,
        .thread_index = index,
    };
    return link;
}

static void record_cycle(struct report *report, const struct wait_graph *graph,
                         const index_list *cycle)
{
    for (size_t i = 0; i < cycle->count; i++) {
        size_t waiter = cycle->items[i], holder = cycle->items[(i + 1) % cycle->count];
        struct cycle_link *link = record_link(report, waiter);
        link->holder = report->threads.items[holder].id;
        link->holder_name = report->threads.items[holder].name;
        link->lock = wait_graph_link(graph, report, waiter, holder);
    }
}

static bool runs_signal_handler(const struct thread *thread)
{
    vector_for_each (frame, &thread->frames)
        if (frame->trampoline || frame->handler)
            return true;
    return false;
}

/* A lock names its thread at most. Only one inside libc is sure not to be the handler's own. */
static bool interrupted_the_holder(const struct lock *lock)
{
    return lock->class == WAIT_ALLOCATOR || lock->reentry == REENTRY_SIGNAL;
}

static bool conclude_crash_in_disguise(struct judgement *judgement, const char *lock)
{
    const struct report *report = judgement->report;
    const char *signal = report->signal.name ?: "a signal";
    const char *message = last_words(judgement);
    bool crashed = message || is_memory_fault(judgement) || signal_is(judgement, "SIGABRT");
    judgement->headline = crashed ? "Crash handler deadlocked" : "Signal handler deadlocked";
    if (message)
        add_evidence(judgement, "The first fault was %s: %s", signal, message);
    if (message && judgement->thread->waits_for.class == WAIT_ALLOCATOR)
        heap_explain_damage(judgement);
    bool interrupted = interrupted_the_holder(thread_wait(judgement->thread));
    if (!interrupted)
        add_evidence(judgement, "The lock does not record where it was taken: before the signal "
                                "came, or earlier in the handler.");
    add_next_step(judgement,
                  "A signal handler may call only async-signal-safe functions: no malloc, "
                  "no stdio, no locks.");
    return conclude(judgement, CAUSE_DEADLOCK, CONFIDENCE_CERTAIN,
                    "%sThe handler of %s waits for %s, which %s holds.",
                    crashed ? "This hang is really a crash. " : "", signal, lock,
                    interrupted ? "the code that it interrupted" : "its own thread");
}

static bool conclude_self_deadlock(struct judgement *judgement)
{
    struct arena *arena = &judgement->report->arena;
    const char *lock = label_lock(arena, thread_wait(judgement->thread));
    if (runs_signal_handler(judgement->thread))
        return conclude_crash_in_disguise(judgement, lock);
    add_next_step(judgement,
                  "Release the lock before the call that takes it again, or make it recursive.");
    return conclude(judgement, CAUSE_DEADLOCK, CONFIDENCE_CERTAIN,
                    "%s waits for %s, which its own thread holds.", judgement->actor, lock);
}

/* An initializer runs wherever its result is first used, so nobody chooses an order for it. */
static bool advise_on_initializer(struct judgement *judgement)
{
    const struct diagnosis *diagnosis = &judgement->report->diagnosis;
    struct arena *arena = &judgement->report->arena;
    for (size_t i = 0; i < diagnosis->cycle.count; i++) {
        if (diagnosis->cycle.items[i].lock.class != WAIT_ONCE)
            continue;
        add_next_step(
            judgement,
            "Do not let %s depend on %s; or have one thread complete it before the others start.",
            label_cycle_lock(arena, diagnosis, i),
            label_cycle_lock(arena, diagnosis, (i + 1) % diagnosis->cycle.count));
        return true;
    }
    return false;
}

static void advise_on_order(struct judgement *judgement)
{
    const struct diagnosis *diagnosis = &judgement->report->diagnosis;
    struct arena *arena = &judgement->report->arena;
    vector_for_each (link, &diagnosis->cycle) {
        if (link->lock.class == WAIT_INTERPRETER) {
            size_t holder = (size_t)(link + 1 - diagnosis->cycle.items) % diagnosis->cycle.count;
            add_next_step(judgement,
                          "Release %s before waiting for %s, or do not call back into the "
                          "interpreter while holding that.",
                          label_lock(arena, &link->lock),
                          label_lock(arena, &diagnosis->cycle.items[holder].lock));
            return;
        }
        if (lock_is_join(&link->lock)) {
            add_next_step(
                judgement,
                "Do not wait for a thread or task to end while holding a lock that it needs.");
            return;
        }
    }
    vector_for_each (link, &diagnosis->cycle)
        if (link->lock.class == WAIT_PIPE || link->lock.class == WAIT_SOCKET ||
            link->lock.class == WAIT_CHILD || link->lock.class == WAIT_FUTURE)
            return; /* these are not taken in any order */
    if (advise_on_initializer(judgement))
        return;
    if (diagnosis->cycle.count == 2)
        add_next_step(judgement, "Take %s and %s in the same order everywhere.",
                      label_cycle_lock(arena, diagnosis, 0), label_cycle_lock(arena, diagnosis, 1));
    else
        add_next_step(judgement, "Take these locks in the same order everywhere.");
}

static void cite_other_cycle(struct judgement *judgement, const index_list *cycle)
{
    struct report *report = judgement->report;
    AUTO_BUFFER struct buffer names = {0};
    vector_for_each (index, cycle)
        buffer_format(&names, "%s%s", names.size ? ", " : "",
                      label_thread(&report->arena, report, &report->threads.items[*index]));
    add_evidence(judgement, "There is another deadlock, of %s.", buffer_string(&names));
}

static void cite_bystanders(struct judgement *judgement, struct wait_graph *graph)
{
    const struct report *report = judgement->report;
    bool *deadlocked = arena_array(&graph->arena, graph->count, sizeof *deadlocked);
    vector_for_each (index, &report->diagnosis.deadlocked)
        deadlocked[*index] = true;

    const size_t *roots = wait_graph_find_roots(graph);
    size_t count = 0;
    for (size_t i = 0; i < graph->count; i++)
        if (!deadlocked[i] && deadlocked[roots[i]] &&
            !thread_is_launcher(&report->threads.items[i]))
            count++;
    if (count > 0)
        add_evidence(judgement, "%s stuck behind it.",
                     count == 1 ? "One more thread is"
                                : say(judgement, "%zu more threads are", count));
}

static bool conclude_cycles(struct judgement *judgement, struct wait_graph *graph,
                            const cycle_list *cycles)
{
    struct report *report = judgement->report;
    const struct thread *threads = report->threads.items;
    const index_list *cycle = &cycles->items[0];
    record_cycle(report, graph, cycle);
    for (size_t i = 1; i < cycles->count; i++) {
        vector_for_each (index, &cycles->items[i])
            vector_append(&report->arena, &report->diagnosis.deadlocked, *index);
        if (i <= MOST_OTHER_CYCLES)
            cite_other_cycle(judgement, &cycles->items[i]);
    }
    cite_bystanders(judgement, graph);

    judgement_focus(judgement, &threads[cycle->items[0]]);
    if (cycle->count == 1)
        return conclude_self_deadlock(judgement);
    advise_on_order(judgement);
    if (cycle->count > 2)
        return conclude(judgement, CAUSE_DEADLOCK, CONFIDENCE_CERTAIN,
                        "%s wait for each other in a circle, so none of them can go on.",
                        text_count(cycle->count, "thread").text);
    return conclude(judgement, CAUSE_DEADLOCK, CONFIDENCE_CERTAIN,
                    "Neither %s nor %s can go on: each waits for the other.",
                    label_thread(&report->arena, report, judgement->thread),
                    label_thread(&report->arena, report, &threads[cycle->items[1]]));
}

static bool conclude_owner_gone(struct judgement *judgement, struct wait_graph *graph, size_t index)
{
    struct report *report = judgement->report;
    record_link(report, index);
    cite_bystanders(judgement, graph);
    judgement_focus(judgement, &report->threads.items[index]);

    const struct lock *lock = &judgement->thread->waits_for;
    bool forked = lock->owner_state == OWNER_LOST_IN_FORK;
    add_next_step(
        judgement,
        forked ? "Do not fork while other threads may hold locks: exec at once, use `posix_spawn` "
                 "(in Python, the `spawn` start method), or reset the lock in `pthread_atfork`."
               : "Find the path on which that thread ends without unlocking.");
    return conclude(
        judgement, CAUSE_DEADLOCK, CONFIDENCE_CERTAIN, "%s waits for %s, whose owner %s.",
        judgement->actor, label_lock(&report->arena, lock),
        forked ? "is a thread of the parent process that the fork left behind" : "has exited");
}

bool deadlock_verdict(struct judgement *judgement)
{
    const struct report *report = judgement->report;
    AUTO_WAIT_GRAPH struct wait_graph graph = wait_graph_build(report);
    cycle_list cycles = wait_graph_find_cycles(&graph, report);
    if (cycles.count > 0)
        return conclude_cycles(judgement, &graph, &cycles);

    for (size_t i = 0; i < graph.count; i++) {
        const struct lock *lock = &report->threads.items[i].waits_for;
        if (!lock->timed && lock_owner_is_gone(lock))
            return conclude_owner_gone(judgement, &graph, i);
    }
    return false;
}

/* A watchdog, or a user who wants a core, kills a process because it hangs. */
void deadlock_advice(struct judgement *judgement)
{
    struct report *report = judgement->report;
    if (report->diagnosis.cause != CAUSE_KILLED)
        return;
    AUTO_WAIT_GRAPH struct wait_graph graph = wait_graph_build(report);
    cycle_list cycles = wait_graph_find_cycles(&graph, report);
    if (cycles.count == 0)
        return;

    const index_list *cycle = &cycles.items[0];
    record_cycle(report, &graph, cycle);
    judgement_focus(judgement, &report->threads.items[cycle->items[0]]);
    judgement->headline = "Killed while deadlocked";
    add_evidence(judgement, "It was in a deadlock at the time, which is probably why.");
    report->diagnosis.next_steps.count = 0;
    if (cycle->count > 1)
        advise_on_order(judgement);
}
