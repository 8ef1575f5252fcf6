/* All that is read of a CPython at one stop: who is there, and what ties them together. */
#pragma once

#include "runtimes/cpython/tasks.h"
#include "runtimes/holders.h"

/* A thread or a suspended task. */
struct cpython_waiter {
    int64_t id;
    const cpython_frames *frames;
};

struct cpython_state {
    struct cpython python;
    struct cpython_threads threads;
    struct cpython_tasks tasks;

    /* Each of these is read when it is first needed. */
    bool tasks_read, claims_read, jobs_read;
    struct map claims; /* from a context manager to a list of struct cpython_claim */
    struct map jobs;   /* from a future to its struct job */

    struct loans loans;
};

/* Fills `tasks`, unless that is done. Most looks at a thread need none of them. */
static inline void cpython_read_tasks(struct cpython_state *state)
{
    if (EXCHANGE(state->tasks_read, true))
        return;
    cpython_add_asyncio_tasks(&state->python, &state->threads, &state->tasks);
    cpython_add_greenlets(&state->python, &state->threads, &state->tasks);
}
