/*
 * Who waits for whom, over every class of wait in a report. The nodes are the report's threads,
 * known by their index: its own threads and tasks, and the entries that stand for other processes,
 * on any host. A waiter has an edge to each node that must act before it can go on.
 */
#pragma once

#include "report/report.h"

#define NO_THREAD SIZE_MAX

struct wait_edge {
    size_t holder;
    enum basis basis; /* read only if both the wait and the hold were */
};
typedef VECTOR(struct wait_edge) wait_edges;

struct wait_graph {
    size_t count;
    wait_edges *edges; /* for each thread */
    struct arena arena;
};

#define AUTO_WAIT_GRAPH AUTO(wait_graph_free)

struct wait_graph wait_graph_build(const struct report *report);
void wait_graph_free(struct wait_graph *graph);

/* Of the edge between the two; BASIS_UNKNOWN if there is none. */
enum basis wait_graph_basis(const struct wait_graph *graph, size_t waiter, size_t holder);

typedef VECTOR(index_list) cycle_list;

/* Cycles that share no thread, each in waiting order from its lowest index. Timed waits end one. */
cycle_list wait_graph_find_cycles(struct wait_graph *graph, const struct report *report);

/* For each thread, the one at the end of its chain of waits: itself, if it waits for nobody. */
size_t *wait_graph_find_roots(struct wait_graph *graph);
