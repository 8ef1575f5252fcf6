/* The threads behind which others queue, in a snapshot that has no deadlock. */
#include "diagnose/rules.h"
#include "diagnose/wait_graph.h"
#include "names/labels.h"
#include "names/roles.h"

enum { MOST_HOLDERS_NAMED = 3 };

struct contention {
    size_t holder, length, tasks;
    const struct lock *lock;
};

static int compare_lengths(const void *left, const void *right)
{
    const struct contention *a = left;
    const struct contention *b = right;
    return COMPARE(b->length, a->length) ?: COMPARE(a->holder, b->holder);
}

void contention_advice(struct judgement *judgement)
{
    struct report *report = judgement->report;
    if (!report_is_snapshot(report) || report->diagnosis.cause == CAUSE_DEADLOCK ||
        report->threads.count < 2)
        return;

    AUTO_WAIT_GRAPH struct wait_graph graph = wait_graph_build(report);
    const size_t *roots = wait_graph_find_roots(&graph);
    struct contention *queues = arena_array(&graph.arena, graph.count, sizeof *queues);
    for (size_t i = 0; i < graph.count; i++) {
        const struct lock *lock = &report->threads.items[i].waits_for;
        if (!lock->kind || lock_is_join(lock))
            continue;
        struct contention *queue = &queues[roots[i]];
        queue->holder = roots[i];
        queue->length += roots[i] != i;
        queue->tasks += roots[i] != i && report->threads.items[i].task;
        if (roots[i] != i && graph.edges[i].items[0].holder == roots[i] &&
            (!queue->lock || !queue->lock->name))
            queue->lock = lock;
    }
    size_t count = 0;
    for (size_t i = 0; i < graph.count; i++)
        if (queues[i].length > 0)
            queues[count++] = queues[i];
    qsort(queues, count, sizeof *queues, compare_lengths);

    for (size_t i = 0; i < MIN(count, MOST_HOLDERS_NAMED) && queues[i].lock; i++) {
        const struct thread *holder = &report->threads.items[queues[i].holder];
        const struct frame *frame = thread_user_frame(holder) ?: thread_top_frame(holder);
        const char *where =
            frame ? say(judgement, ", which is in %s", label_function(&report->arena, frame)) : "";
        const char *noun = queues[i].tasks == queues[i].length ? "task" : "thread";
        add_evidence(judgement, "%s %s on %s behind %s%s.", text_count(queues[i].length, noun).text,
                     queues[i].length == 1 ? "waits" : "wait",
                     label_lock(&report->arena, queues[i].lock),
                     label_thread(&report->arena, report, holder), where);
    }
}
