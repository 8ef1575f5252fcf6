/*
 * Stuck means no progress, which takes more than one look. These are the facts of watching a
 * process for a while, and the questions that rules ask of them. progress.c describes each field
 * for the JSON Schema.
 *
 * A report without `observed_ms` was not watched: it is of a core or a log, or its first look
 * showed a deadlock.
 */
#pragma once

#include "report/value.h"

struct report;
struct thread;

/* On less CPU time than this, a thread that seems to go nowhere may only have been starved. */
enum { ENOUGH_CPU_MS = 100 };

/* What a thread or a task did while it was watched. A task has only the first two. */
struct movement {
    bool watched;
    bool moved;    /* a later look found it at another place, or not at all */
    bool runnable; /* at the end, it had a CPU or wanted one */
    int64_t cpu_ms, wakeups, bytes, page_faults;
};

/* A TCP connection on which one side has spoken, and the other has not answered. */
struct connection {
    const char *key;     /* as in a wait on its socket */
    const char *address; /* of the far end */
    bool inbound;        /* this process accepted it, and owes the answer */
    bool unaccepted;     /* it lies in the far end's backlog */
    bool local;          /* the far end is on this host */
    int64_t silent_ms;
};

struct progress {
    int64_t observed_ms;
    int64_t socket_bytes;
    bool turnover; /* connections or children came or went */
    bool listening;
    bool handles_signals; /* one of those by which a service is told to stop or reload */
    int64_t backlog;      /* connections that waited all the while to be accepted */
    VECTOR(struct connection) unanswered;
};

enum motion {
    MOTION_UNKNOWN,  /* it was not watched, or got too little of a CPU */
    MOTION_STILL,    /* it never woke; a task was at the same place */
    MOTION_POLLING,  /* it woke as its waits timed out, and did next to nothing */
    MOTION_SPINNING, /* it ran all the time, and moved no data */
    MOTION_MOVED,
};

enum motion thread_motion(const struct thread *thread);

/* The rest need a classified report. */

/* How many of its innermost frames came and went while it ran. */
size_t thread_changing_frames(const struct thread *thread);

/*
 * Whether it stayed in one wait, be that asleep, polling, or spinning on a lock or in MPI. Of a
 * thread that was not watched, whether it was asleep.
 */
bool thread_stays_put(const struct thread *thread);

/* False if it was not watched. A runtime's own threads, such as a collector's, do not count. */
bool process_makes_progress(const struct report *report);

/* The unanswered connection with a wait's key, or NULL. */
const struct connection *progress_find_connection(const struct progress *progress, const char *key);

extern const struct record movement_record, progress_record;
