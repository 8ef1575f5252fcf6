/* How each rank of a distributed job ended, as far as its log tells. */
#pragma once

#include "report/value.h"

enum { RANK_OUTCOME_LIMIT = 4096 };

/* A collective operation that a rank gave up waiting for. */
struct collective {
    const char *name;       /* "ALLREDUCE" */
    struct number sequence; /* its place among the collectives of its group */
    struct number elements, timeout_ms;
};

struct rank_outcome {
    struct number number;
    int64_t pid;
    const char *host;
    const char *group; /* that its number and its collectives count in, if not the default one */
    struct collective timed_out;
    struct number last_enqueued, last_completed;
    const char *signal;        /* that ended it */
    struct number exit_status; /* if none did */
    bool failed_first;         /* as its launcher saw it */
};
typedef VECTOR(struct rank_outcome) rank_outcomes;

static inline bool rank_timed_out(const struct rank_outcome *rank)
{
    return rank->timed_out.name || rank->timed_out.timeout_ms.known;
}

/* Each returns NULL if there is none. */
struct rank_outcome *ranks_find(const rank_outcomes *ranks, uint64_t number);
const struct rank_outcome *ranks_first_timeout(const rank_outcomes *ranks);
const struct rank_outcome *ranks_first_failure(const rank_outcomes *ranks);

extern const struct record rank_outcome_record;
