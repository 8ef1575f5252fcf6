/* A thread of a pool does what another thread has asked for. That other thread is its client. */
#pragma once

#include "diagnose/rule.h"

struct client {
    const struct thread *thread; /* NULL if none is known */
    const struct frame *caller;  /* the user's call, in that thread */
    const struct frame *callee;  /* the library's function that it called, or NULL */
    const char *pool;            /* "OpenMP"; NULL if the threads are some library's own */
};

/* None, unless the facts point to one thread more than to any other. */
struct client pool_find_client(const struct report *report, const struct thread *thread);
