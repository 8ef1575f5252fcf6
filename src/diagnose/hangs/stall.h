/*
 * Which waits of a living process are the trouble, and how surely. A wait is stuck if it has not
 * moved and nothing is expected to end it, or if someone is kept waiting for an answer. A wait for
 * work, for a timer or for a process that is at work is none.
 */
#pragma once

#include "report/report.h"

enum stall_reason {
    STALL_NONE,
    STALL_UNCLEAR,    /* it has not moved, but may yet */
    STALL_SUSPECTED,  /* it has not moved, and the time has run out */
    STALL_PEERS,      /* the processes that could end it are stuck as well */
    STALL_NO_WAKER,   /* nothing is left that could end it */
    STALL_HELD,       /* a lock that has long been held, or by a process that does nothing */
    STALL_REQUESTS,   /* clients wait for their answers */
    STALL_UNANSWERED, /* it waits for the answer to its own request */
};

/* The threads or tasks that wait in the same way at one place. */
struct stall {
    enum stall_reason reason;
    const struct thread *root;   /* the first of them */
    const struct thread *waiter; /* the principal thread if it waits for that one; else NULL */
    size_t count;
};

/* The most telling one. Its reason is STALL_NONE if there is none. */
struct stall stall_find(const struct report *report);

/* The requests that a process has taken and not answered. */
struct requests {
    size_t count;
    int64_t longest_ms;
};
struct requests process_unanswered_requests(const struct report *report);
