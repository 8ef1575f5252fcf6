/*
 * Who waits for whom, over every kind of lock in a report. Threads are known by their index. A
 * waiter has an edge to each thread that must act before it can go on.
 */
#pragma once

#include "report/report.h"

#define NO_THREAD SIZE_MAX

struct wait_graph {
    size_t count;
    index_list *holders; /* for each thread */
    struct arena arena;
};

#define AUTO_WAIT_GRAPH AUTO(wait_graph_free)

struct wait_graph wait_graph_build(const struct report *report);
void wait_graph_free(struct wait_graph *graph);

typedef VECTOR(index_list) cycle_list;

/* Cycles that share no thread, each in waiting order from its lowest index. Timed waits end one. */
cycle_list wait_graph_find_cycles(struct wait_graph *graph, const struct report *report);

/* For each thread, the one at the end of its chain of waits: itself, if it waits for nobody. */
size_t *wait_graph_find_roots(struct wait_graph *graph);
