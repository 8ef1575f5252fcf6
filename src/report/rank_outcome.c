#include "report/rank_outcome.h"

#include "report/fields.h"

static const struct field collective_fields[] = {
    FIELD(collective, name, TEXT, "The operation, such as ALLREDUCE."),
    FIELD(collective, sequence, NUMBER, "Its place among the collectives of its group."),
    FIELD(collective, elements, NUMBER, "How many elements this rank passed to it."),
    FIELD(collective, timeout_ms, NUMBER, "How long the rank was willing to wait."),
};
static const struct record collective_record = RECORD(collective);

static const struct field rank_outcome_fields[] = {
    FIELD(rank_outcome, number, NUMBER, "The rank."),
    FIELD(rank_outcome, pid, INTEGER, "Its process."),
    FIELD(rank_outcome, host, TEXT, "Its host.", .privacy = PRIVACY_IDENTITY),
    FIELD(rank_outcome, group, TEXT,
          "The process group that it waited in, if not the default one."),
    FIELD(rank_outcome, timed_out, RECORD, "What it gave up waiting for.",
          .record = &collective_record),
    FIELD(rank_outcome, last_enqueued, NUMBER, "The last collective that it started."),
    FIELD(rank_outcome, last_completed, NUMBER, "The last that it completed."),
    FIELD(rank_outcome, signal, TEXT, "The signal that ended it."),
    FIELD(rank_outcome, exit_status, NUMBER, "Its exit status, if no signal ended it."),
    FIELD(rank_outcome, failed_first, FLAG, "Its launcher saw it fail before any other."),
};
const struct record rank_outcome_record = RECORD(rank_outcome);

struct rank_outcome *ranks_find(const rank_outcomes *ranks, uint64_t number)
{
    vector_for_each (rank, ranks)
        if (rank->number.value == number)
            return rank;
    return NULL;
}

const struct rank_outcome *ranks_first_timeout(const rank_outcomes *ranks)
{
    vector_for_each (rank, ranks)
        if (rank_timed_out(rank))
            return rank;
    return NULL;
}

const struct rank_outcome *ranks_first_failure(const rank_outcomes *ranks)
{
    vector_for_each (rank, ranks)
        if (rank->failed_first)
            return rank;
    return NULL;
}
