/*
 * A worker is a forked child that does one piece of analysis. It reads memory and files that may
 * be garbage, so it is allowed to crash, stall or run out of memory: its parent gives it a
 * deadline, and outlives it.
 */
#pragma once

#include "base/error.h"

#include <sys/types.h>

struct worker {
    pid_t pid;
    int channel; /* a stream socket between the two */
    int64_t time_limit_ms, deadline;
    bool delivering;
};

/* What a worker's function returns. The values are exit codes that nothing else ends it with. */
enum outcome {
    OUTCOME_FAILED = 80, /* it has said why */
    OUTCOME_NOTHING,
    OUTCOME_REPORTED,
};

/* The byte that opens each message from a worker. See hold.h for the first two. */
enum worker_message { WORKER_HAS_HUNG_UP, WORKER_HOLDS, WORKER_RELEASES, WORKER_DELIVERS };

bool worker_send(int channel, enum worker_message message);
enum worker_message worker_receive(int channel);

/*
 * In a worker of a supervisor: from here on readers may see the report, so no other must be made in
 * its place. Returns once the supervisor has agreed, by the function below.
 */
void worker_begin_delivery(void);
void worker_allow_delivery(struct worker *worker, int64_t time_limit_ms);

/*
 * In a worker: it ends at once, and without a word, if it takes more than this much further memory
 * of its own. 0 lifts the limit.
 */
void worker_limit_memory(uint64_t allowance);

typedef enum outcome worker_function(int channel, void *context);

bool worker_start(struct worker *worker, int64_t time_limit_ms, worker_function *work,
                  void *context, struct error *error);

/*
 * Each of these ends a worker, and leaves its pid 0. The first kills one that has passed its
 * deadline, with whatever it started. The second takes the wait status of one that has ended, and
 * fails if it did not return an outcome. `error` says what befell it.
 */
void worker_abandon(struct worker *worker, struct error *error);
bool worker_finish(struct worker *worker, int status, enum outcome *outcome, struct error *error);

/* For a parent with nothing else to do: waits, and then does one of the above. */
bool worker_await(struct worker *worker, enum outcome *outcome, struct error *error);

/*
 * In a worker that is being awaited: what remains is writing, which has no deadline, and which a
 * reader that goes away ends as it would the parent's.
 */
void worker_lift_deadline(int channel);
