#include "diagnose/wait_graph.h"

#include "base/map.h"

/* A read lock may have thousands of holders and waiters; a few edges prove as much as all. */
enum { MOST_HOLDERS = 64 };

struct holding {
    size_t thread;
    bool shared;
    struct holding *next;
};

static void add_edges(struct wait_graph *graph, size_t waiter, const struct lock *lock,
                      const struct map *holdings, const struct map *threads)
{
    index_list *holders = &graph->holders[waiter];
    const struct map_entry *held = lock->id ? map_find_text(holdings, slice_of(lock->id)) : NULL;
    size_t seen = 0;
    for (struct holding *holding = held ? held->pointer : NULL; holding && seen++ < MOST_HOLDERS;
         holding = holding->next)
        if (!(holding->shared && lock->shared))
            vector_append(&graph->arena, holders, holding->thread);

    const struct map_entry *owner = map_find(threads, (uint64_t)lock->owner);
    if (holders->count == 0 && lock->owner && lock->owner_state == OWNER_UNKNOWN && owner)
        vector_append(&graph->arena, holders, owner->index);
}

struct wait_graph wait_graph_build(const struct report *report)
{
    struct wait_graph graph = {.count = report->threads.count};
    graph.holders = arena_array(&graph.arena, graph.count, sizeof *graph.holders);

    AUTO_MAP struct map holdings = {0};
    AUTO_MAP struct map threads = {0};
    for (size_t i = 0; i < graph.count; i++) {
        const struct thread *thread = &report->threads.items[i];
        map_insert(&threads, (uint64_t)thread->id, NULL)->index = i;
        vector_for_each (lock, &thread->holds) {
            struct map_entry *entry = map_insert_text(&holdings, slice_of(lock->id), NULL);
            struct holding *holding = arena_new(&graph.arena, struct holding);
            *holding = (struct holding){i, lock->shared, entry->pointer};
            entry->pointer = holding;
        }
    }
    for (size_t i = 0; i < graph.count; i++)
        if (report->threads.items[i].waits_for.kind)
            add_edges(&graph, i, &report->threads.items[i].waits_for, &holdings, &threads);
    return graph;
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
            if (visit->next_edge == graph->holders[thread].count ||
                report->threads.items[thread].waits_for.timed) {
                visit->state = DONE;
                search.path.count--;
                continue;
            }
            size_t holder = graph->holders[thread].items[visit->next_edge++];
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
            if (graph->holders[thread].count > 0)
                thread = graph->holders[thread].items[0];
        }
        vector_for_each (link, &chain)
            roots[*link] = roots[thread];
    }
    return roots;
}
