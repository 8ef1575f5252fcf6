/*
 * What the parts of the Julia reader share: the layout, which is read once, and what has been read
 * from the process since it last stopped.
 */
#pragma once

#include "base/map.h"
#include "runtimes/julia/layout.h"
#include "runtimes/runtime.h"

enum { JULIA_WORD = 8 };

struct julia_thread {
    unsigned number; /* as Threads.threadid() gives it */
    const struct target_thread *native;
    uint64_t current_task, root_task;
    uint64_t tasks, task_count; /* the array of the tasks that it has started */
    bool outside_safepoint;     /* a garbage collection would have to wait for it */
};

struct julia_snapshot {
    VECTOR(struct julia_thread) threads;
    struct map threads_by_id, threads_by_task; /* to indexes into `threads` */
    struct map suspended;                      /* the set of tasks that have been listed */
    struct map types;                          /* by address, to struct julia_type */
    struct map queue_waits;                    /* by a queue of tasks, to struct lock */
    bool collecting, globals_read;
    struct map global_names; /* by value */
    struct map run_queues;   /* a set */
    struct arena arena;
};

struct julia {
    struct workspace *workspace;
    struct target *target;
    struct report *report;
    const struct target_module *internal; /* libjulia-internal */
    uint64_t registry; /* the address of the JIT's pointer to it; 0 if it is not known */
    bool has_layout;
    struct julia_layout layout;
    struct julia_snapshot now;
};

/* An integer or a pointer in one of the runtime's C structures; 0 if it is unreadable. */
static inline uint64_t julia_member(const struct julia *julia, uint64_t base, struct member member)
{
    uint64_t value = 0;
    size_t size = member.size && member.size < sizeof value ? member.size : sizeof value;
    return target_read(julia->target, base + member.offset, &value, size) ? value : 0;
}

static inline uint64_t julia_word(const struct julia *julia, uint64_t base, uint64_t index)
{
    return target_u64(julia->target, base + index * JULIA_WORD);
}
