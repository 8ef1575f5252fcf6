/*
 * Who waits for whom, over every class of wait in a report. The nodes are the report's threads,
 * known by their index: its own threads and tasks, and the entries that stand for other processes,
 * on any host. A waiter has an edge to each node that must act before it can go on. So it has
 * none to the holders of a pool's places, of whom any one would do; and a task has one to its
 * thread, while that waits for somebody.
 */
#pragma once

#include "report/report.h"

#define NO_THREAD SIZE_MAX

struct wait_edge {
    size_t holder;
    enum basis basis; /* read only if both the wait and the hold were */
    bool turn;        /* from a task to its thread, whatever else the task waits for */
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

/* What the waiter needs of the holder, with the basis of their edge. */
struct lock wait_graph_link(const struct wait_graph *graph, const struct report *report,
                            size_t waiter, size_t holder);

typedef VECTOR(index_list) cycle_list;

/* Cycles that share no thread, each in waiting order from its lowest index. Timed waits end one. */
cycle_list wait_graph_find_cycles(struct wait_graph *graph, const struct report *report);

/* For each thread, the one at the end of its chain of waits: itself, if it waits for nobody. */
size_t *wait_graph_find_roots(struct wait_graph *graph);
