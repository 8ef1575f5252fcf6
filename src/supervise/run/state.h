/*
 * The supervisor's state, shared by its parts: supervisor.c waits and keeps time, events.c answers
 * each stop of a tracee, jobs.c runs the workers, and timeout.c ends a command that takes too long.
 */
#pragma once

#include "supervise/run/aside.h"
#include "supervise/run/burst.h"
#include "supervise/run/relay.h"
#include "supervise/run/supervisor.h"
#include "supervise/run/tree.h"

/* One subject on its way to a report. */
struct job {
    struct subject subject;
    int64_t queued_at;
    struct worker worker; /* its pid is 0 while the job waits for one */
    bool holding;
    bool summarizing; /* the examination has failed */
    bool delivering;  /* the report may be out */
    struct error failure;
};

enum timeout_phase {
    TIMEOUT_PENDING,
    TIMEOUT_REPORTING,
    TIMEOUT_TERMINATING,
    TIMEOUT_KILLING,
    TIMEOUT_OVER,
};

struct supervisor {
    const struct supervision *supervision;
    struct relay relay;
    struct tree tree;
    struct aside_cache aside;
    struct burst burst;
    int listener; /* for `inquest attach`; or -1 */

    struct {
        pid_t pid;
        bool traced, ended;
        int status;
    } command;
    bool closing; /* no more crashes are taken up */

    VECTOR(struct job) jobs; /* oldest first */
    size_t worker_limit;

    struct {
        enum timeout_phase phase;
        int64_t due; /* of the next phase; 0 for never */
    } timeout;
    int64_t watch_due;
};

/* Answers one wait status of the command or of a tracee. */
void events_handle(struct supervisor *supervisor, pid_t id, int status);

/* Between these two, the stops of a process's threads are put aside. Holds nest. */
bool events_hold(struct supervisor *supervisor, pid_t pid);
void events_release(struct supervisor *supervisor, pid_t pid);

/*
 * Queues a subject that is of interest, and holds it if it is dying. `thread` is one that still has
 * its memory. Returns whether there is now a job, which owns the subject.
 */
bool jobs_add(struct supervisor *supervisor, struct subject subject, pid_t thread);
/* Queues a snapshot of every process of the tree. */
void jobs_add_family(struct supervisor *supervisor, enum occasion occasion);
/* Starts workers for jobs that wait, and abandons those that are overdue. */
void jobs_advance(struct supervisor *supervisor);
/* Answers what a worker has sent. */
void jobs_serve(struct supervisor *supervisor, int channel);
/* Returns whether the wait status was a worker's. */
bool jobs_reap(struct supervisor *supervisor, pid_t pid, int status);

void timeout_advance(struct supervisor *supervisor);
