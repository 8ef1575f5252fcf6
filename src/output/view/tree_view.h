/*
 * Many stacks as one tree, outermost frames first. A branch has the frames that its stacks share,
 * and forks where they part. All of it lives in the arena.
 */
#pragma once

#include "output/view/view.h"

typedef VECTOR(struct branch) branch_list;

struct branch {
    struct stack_view stack;
    const char *hint; /* what tells it from its neighbours while it is shut; or NULL */
    bool failing;     /* it leads to what the verdict is about */
    size_t count;     /* of the threads or processes that end here */
    /* Of several threads: each one, and the arguments that are its own or NULL. */
    pair_list members;
    branch_list branches;
};

struct tree_view {
    const char *title;
    branch_list branches;
};

/* thread_tree.c: a report's threads and tasks. Each leaf is one set of equal ones. */
struct tree_view thread_tree_build(struct arena *arena, const struct report *report, bool full);

/* job_tree.c: a job's processes, each under its parent. It has no branch if there is no job. */
struct tree_view job_tree_build(struct arena *arena, const struct job_summary *job);
