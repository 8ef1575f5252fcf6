/*
 * CPython's threads at one stop, matched with the system's. A thread has a state in each
 * interpreter that it has entered, and each interpreter may have a GIL of its own.
 */
#pragma once

#include "runtimes/cpython/frames.h"

struct cpython_gil {
    uint64_t address;
    uint64_t holder; /* a pthread_t; 0 while the GIL is free or changing hands */
};

struct cpython_threads {
    const struct target *target;
    struct map frames;     /* from a thread's id to its cpython_frames */
    struct map by_pthread; /* to its target_thread, where the thread pointer does not tell */
    bool all_identified;   /* so a pthread_t that matches no thread has exited */
    VECTOR(struct cpython_gil) gils;
    address_list interpreters, states;
};

/* Adds a note for what is corrupt. */
void cpython_threads_read(struct cpython *python, struct cpython_threads *threads);
void cpython_threads_free(struct cpython_threads *threads);

/* From 3.12: whether a thread state is running Python, and so has its GIL if there is one. */
bool cpython_state_is_active(struct cpython *python, uint64_t state);

/* Innermost first; empty for a thread that is not running Python. */
const cpython_frames *cpython_frames_of(const struct cpython_threads *threads,
                                        const struct target_thread *thread);

/* The thread that threading.get_ident() gives this number for, or NULL. */
const struct target_thread *cpython_thread_by_ident(const struct cpython_threads *threads,
                                                    uint64_t ident);

/* The threading.Thread that these frames run, or 0. */
uint64_t cpython_thread_object(struct cpython *python, const cpython_frames *frames);

/* A Thread's name, in the report's arena; or NULL. */
const char *cpython_thread_name(struct cpython *python, uint64_t object);

bool cpython_thread_is_daemon(struct cpython *python, uint64_t object);
