/*
 * The supervisor usually sleeps in poll(), and learns of a stop through SIGCHLD. When stops come
 * thick and fast, that doubles the cost of each. In a burst it sleeps in waitpid() instead, and a
 * timer ends the burst after a few milliseconds, so that its other duties still get their turn.
 */
#pragma once

#include "base/macros.h"

#include <sys/types.h>
#include <time.h>

/* A zeroed struct is ready for use. */
struct burst {
    int64_t millisecond;
    unsigned wakeups; /* in that millisecond */
    timer_t timer;
};

/* Counts a wake-up, and begins a burst if there have been many. SIGCHLD must be blocked. */
bool burst_begin(struct burst *burst);

/* As waitpid() for any child, but gives -1 once the time is up. */
pid_t burst_wait(int *status, int options);

/* Stops that are waiting by now have raised no SIGCHLD. */
void burst_end(const struct burst *burst);
