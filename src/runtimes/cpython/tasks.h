/* Suspended work in CPython: asyncio's tasks, and greenlets. One that is running is its thread. */
#pragma once

#include "runtimes/cpython/threads.h"

struct cpython_task {
    uint64_t object;
    int64_t id;       /* in the report: its thread's, while it runs */
    int64_t runs_on;  /* 0 if that is not known */
    const char *name; /* in the report's arena; or NULL */
    cpython_frames frames;
    bool running, is_greenlet;

    uint64_t loop;
    uint64_t awaited;            /* a future; 0 if it is ready to run */
    struct cpython_task *joined; /* one that must end before that future is done */
    bool timed;                  /* a timeout will cancel it */
};

struct cpython_tasks {
    VECTOR(struct cpython_task *) list; /* in the scratch arena */
    struct map by_object;
    struct map loop_threads; /* from an event loop to the id of the thread that runs it */
};

/* Both add a note for what cannot be read. */
void cpython_add_asyncio_tasks(struct cpython *python, const struct cpython_threads *threads,
                               struct cpython_tasks *tasks);
void cpython_add_greenlets(struct cpython *python, const struct cpython_threads *threads,
                           struct cpython_tasks *tasks);

struct cpython_task *cpython_task_add(struct cpython *python, struct cpython_tasks *tasks,
                                      uint64_t object);
/* NULL for an object that is not a task in the list. */
struct cpython_task *cpython_task_of(const struct cpython_tasks *tasks, uint64_t object);

/* The id of the thread that is running an event loop, or 0. */
int64_t cpython_loop_thread(const struct cpython_tasks *tasks, uint64_t loop);

void cpython_tasks_free(struct cpython_tasks *tasks);
