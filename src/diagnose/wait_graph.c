#include "diagnose/wait_graph.h"

#include "base/hash.h"
#include "base/map.h"

/* A read lock may have thousands of holders and waiters; a few edges prove as much as all. */
enum { MOST_HOLDERS = 64 };

struct holding {
    size_t thread;
    const struct lock *lock;
    struct holding *next;
};

struct builder {
    const struct report *report;
    struct map threads;  /* by party, those that another waits for or runs on */
    struct map holdings; /* by lock, to a list of struct holding */
};

/* The report's own host and pid may be given or left out. */
static uint64_t hash_process(const struct report *report, const char *host, int64_t pid)
{
    return hash_number(hash_string(HASH_START, host ?: report->host),
                       (uint64_t)(pid ?: report->process.pid));
}

static uint64_t hash_party(const struct report *report, struct party party)
{
    return hash_number(hash_process(report, party.host, party.pid), (uint64_t)party.id);
}

/* A key means the same on all of a host, and an id only within its process. */
static uint64_t hash_lock(const struct report *report, const struct thread *thread,
                          const struct lock *lock)
{
    if (lock->key)
        return hash_string(hash_process(report, thread->host, 0), lock->key);
    return hash_string(hash_process(report, thread->host, thread->pid), lock->id);
}

/* An owner is of the waiter's own process and host, unless it names others. */
static struct party owner_of(const struct thread *waiter)
{
    struct party owner = thread_wait(waiter)->owner;
    return (struct party){owner.host ?: waiter->host, owner.pid ?: waiter->pid, owner.id};
}

static struct party runner_of(const struct thread *task)
{
    return (struct party){task->host, task->pid, task->runs_on};
}

/* Of 100,000 tasks, few are waited for, and a map of them all would cost more than the graph. */
static void want_thread(struct builder *builder, struct party party)
{
    if (party.id)
        map_insert(&builder->threads, hash_party(builder->report, party), NULL);
}

/* NULL if the report does not have it. */
static const struct thread *find_thread(const struct builder *builder, struct party party)
{
    const struct map_entry *entry =
        party.id ? map_find(&builder->threads, hash_party(builder->report, party)) : NULL;
    return entry ? entry->pointer : NULL;
}

static void add_edges(struct wait_graph *graph, const struct builder *builder, size_t index)
{
    const struct report *report = builder->report;
    const struct thread *waiter = &report->threads.items[index];
    const struct lock *lock = thread_wait(waiter);
    wait_edges *edges = &graph->edges[index];

    const struct map_entry *held =
        builder->holdings.count ? map_find(&builder->holdings, hash_lock(report, waiter, lock))
                                : NULL;
    size_t seen = 0;
    for (struct holding *holding = held ? held->pointer : NULL; holding && seen++ < MOST_HOLDERS;
         holding = holding->next) {
        bool read = lock->basis == BASIS_READ && holding->lock->basis == BASIS_READ;
        if (!(holding->lock->shared && lock->shared))
            *vector_push(&graph->arena, edges) =
                (struct wait_edge){holding->thread, read ? BASIS_READ : BASIS_INFERRED};
    }
    if (edges->count > 0 || !lock->owner.id || lock_owner_is_gone(lock))
        return;
    const struct thread *owner = find_thread(builder, owner_of(waiter));
    if (owner)
        *vector_push(&graph->arena, edges) =
            (struct wait_edge){(size_t)(owner - report->threads.items), lock->basis};
}

/* An interpreter's lock is soon had again, so it keeps no task from its turn. */
static void add_turn(struct wait_graph *graph, const struct builder *builder, size_t index)
{
    const struct report *report = builder->report;
    const struct thread *thread = find_thread(builder, runner_of(&report->threads.items[index]));
    if (!thread || thread_wait(thread)->class == WAIT_INTERPRETER)
        return;
    size_t runner = (size_t)(thread - report->threads.items);
    if (graph->edges[runner].count > 0)
        *vector_insert(&graph->arena, &graph->edges[index], 0) =
            (struct wait_edge){runner, BASIS_READ, .turn = true};
}

static void add_node(struct wait_graph *graph, struct builder *builder, size_t index)
{
    const struct report *report = builder->report;
    struct thread *thread = &report->threads.items[index];
    struct party party = {thread->host, thread->pid, thread->id};
    struct map_entry *wanted = map_find(&builder->threads, hash_party(report, party));
    if (wanted)
        wanted->pointer = thread;
    vector_for_each (lock, &thread->holds) {
        if ((!lock->id && !lock->key) || lock_has_places(lock))
            continue;
        struct map_entry *entry =
            map_insert(&builder->holdings, hash_lock(report, thread, lock), NULL);
        struct holding *holding = arena_new(&graph->arena, struct holding);
        *holding = (struct holding){index, lock, entry->pointer};
        entry->pointer = holding;
    }
}

struct wait_graph wait_graph_build(const struct report *report)
{
    struct wait_graph graph = {.count = report->threads.count};
    graph.edges = arena_array(&graph.arena, graph.count, sizeof *graph.edges);

    struct builder builder = {.report = report};
    vector_for_each (thread, &report->threads) {
        want_thread(&builder, owner_of(thread));
        want_thread(&builder, runner_of(thread));
    }
    for (size_t i = 0; i < graph.count; i++)
        add_node(&graph, &builder, i);
    for (size_t i = 0; i < graph.count; i++)
        add_edges(&graph, &builder, i);
    for (size_t i = 0; i < graph.count; i++)
        add_turn(&graph, &builder, i);
    map_free(&builder.threads);
    map_free(&builder.holdings);
    return graph;
}

struct lock wait_graph_link(const struct wait_graph *graph, const struct report *report,
                            size_t waiter, size_t holder)
{
    struct lock lock = *thread_wait(&report->threads.items[waiter]);
    vector_for_each (edge, &graph->edges[waiter]) {
        if (edge->holder != holder)
            continue;
        if (edge->turn)
            lock = (struct lock){WAIT_TURN, "turn", .name = "its turn to run",
                                 .owner.id = report->threads.items[holder].id};
        lock.basis = edge->basis;
        break;
    }
    return lock;
}

void wait_graph_free(struct wait_graph *graph)
{
    arena_free(&graph->arena);
}

struct visit {
    enum { UNSEEN, ON_PATH, DONE } state;
    size_t next_edge;
};

/* A depth-first search with a stack of its own, since a chain may be as long as a log likes. */
struct cycle_search {
    struct visit *visits; /* for each thread */
    index_list path;
};

/* Takes the threads from `first` to the end of the path off it, as a cycle. */
static index_list take_cycle(struct wait_graph *graph, struct cycle_search *search, size_t first)
{
    size_t start = search->path.count - 1;
    size_t lowest = start;
    while (search->path.items[start] != first)
        if (search->path.items[--start] < search->path.items[lowest])
            lowest = start;

    index_list cycle = {0};
    size_t length = search->path.count - start;
    for (size_t i = 0; i < length; i++) {
        size_t thread = search->path.items[start + (lowest - start + i) % length];
        vector_append(&graph->arena, &cycle, thread);
        search->visits[thread].state = DONE;
    }
    search->path.count = start;
    return cycle;
}

static void search_enter(struct wait_graph *graph, struct cycle_search *search, size_t thread)
{
    if (search->visits[thread].state == UNSEEN) {
        search->visits[thread].state = ON_PATH;
        vector_append(&graph->arena, &search->path, thread);
    }
}

cycle_list wait_graph_find_cycles(struct wait_graph *graph, const struct report *report)
{
    cycle_list cycles = {0};
    struct cycle_search search = {arena_array(&graph->arena, graph->count, sizeof *search.visits)};
    for (size_t origin = 0; origin < graph->count; origin++) {
        search_enter(graph, &search, origin);
        while (search.path.count > 0) {
            size_t thread = search.path.items[search.path.count - 1];
            struct visit *visit = &search.visits[thread];
            if (visit->next_edge == graph->edges[thread].count) {
                visit->state = DONE;
                search.path.count--;
                continue;
            }
            const struct wait_edge *edge = &graph->edges[thread].items[visit->next_edge++];
            size_t holder = edge->holder;
            if (!edge->turn && thread_wait(&report->threads.items[thread])->timed)
                continue;
            if (search.visits[holder].state == ON_PATH)
                vector_append(&graph->arena, &cycles, take_cycle(graph, &search, holder));
            else
                search_enter(graph, &search, holder);
        }
    }
    return cycles;
}

size_t *wait_graph_find_roots(struct wait_graph *graph)
{
    size_t *roots = arena_array(&graph->arena, graph->count, sizeof *roots);
    for (size_t i = 0; i < graph->count; i++)
        roots[i] = NO_THREAD;

    index_list chain = {0};
    for (size_t origin = 0; origin < graph->count; origin++) {
        size_t thread = origin;
        for (chain.count = 0; roots[thread] == NO_THREAD;) {
            roots[thread] = thread; /* for now, which ends a cycle too */
            vector_append(&graph->arena, &chain, thread);
            if (graph->edges[thread].count > 0)
                thread = graph->edges[thread].items[0].holder;
        }
        vector_for_each (link, &chain)
            roots[*link] = roots[thread];
    }
    return roots;
}
