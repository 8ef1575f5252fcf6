/* A distributed job's log: a collective that timed out, and which rank is behind a failure. */
#include "base/debug.h"
#include "base/ranges.h"
#include "diagnose/rules.h"

enum { MOST_RANKS_SOUGHT = 2 * RANK_OUTCOME_LIMIT };

/* "rank 5", "ranks 0-4,6,7" */
static const char *say_ranks(const struct judgement *judgement, address_list *numbers)
{
    return say(judgement, "rank%s %s", numbers->count == 1 ? "" : "s",
               ranges_format(&judgement->report->arena, numbers));
}

/* Only in these must every rank pass the same number of elements. */
static bool sizes_differ(const struct collective *a, const struct collective *b)
{
    return string_is_any(a->name, "ALLREDUCE", "BROADCAST", "ALLGATHER", "_ALLGATHER_BASE") &&
           a->elements.known && b->elements.known && a->elements.value != b->elements.value;
}

static bool wait_for_same(const struct rank_outcome *a, const struct rank_outcome *b)
{
    return string_equals(a->timed_out.name, b->timed_out.name) &&
           a->timed_out.sequence.value == b->timed_out.sequence.value &&
           !sizes_differ(&a->timed_out, &b->timed_out);
}

static size_t count_alike(const rank_outcomes *ranks, const struct rank_outcome *model)
{
    size_t count = 0;
    vector_for_each (rank, ranks)
        count += rank_timed_out(rank) && wait_for_same(rank, model);
    return count;
}

/* A rank that waited for what most did. */
static const struct rank_outcome *find_usual(const rank_outcomes *ranks)
{
    const struct rank_outcome *usual = ranks_first_timeout(ranks);
    size_t most = usual ? count_alike(ranks, usual) : 0;
    vector_for_each (rank, ranks) {
        size_t count =
            rank_timed_out(rank) && !wait_for_same(rank, usual) ? count_alike(ranks, rank) : 0;
        if (count > most) {
            most = count;
            usual = rank;
        }
    }
    return usual;
}

/* "ALLREDUCE number 9204 of 524,288 elements" */
static const char *say_collective(const struct judgement *judgement,
                                  const struct collective *collective)
{
    const char *text = collective->name ?: "a collective";
    if (collective->sequence.known)
        text = say(judgement, "%s number %" PRIu64, text, collective->sequence.value);
    if (collective->elements.known)
        text = say(judgement, "%s, of %s", text,
                   text_count(collective->elements.value, "element").text);
    return text;
}

struct roll_call {
    address_list waited;
    address_list late;   /* they say themselves that they have not started it */
    address_list silent; /* they lie between ranks that are known, and report no timeout */
    const struct rank_outcome *odd; /* it waited for something else */
};

static bool never_started(const struct rank_outcome *rank, const struct rank_outcome *usual)
{
    return rank->last_enqueued.known && string_equals(rank->group, usual->group) &&
           rank->last_enqueued.value < usual->timed_out.sequence.value;
}

static struct roll_call call_roll(struct report *report, const struct rank_outcome *usual)
{
    struct roll_call roll = {0};
    uint64_t highest = 0;
    vector_for_each (rank, &report->ranks) {
        highest = MAX(highest, rank->number.value);
        if (rank_timed_out(rank) && wait_for_same(rank, usual))
            vector_append(&report->arena, &roll.waited, rank->number.value);
        else if (rank_timed_out(rank))
            roll.odd = roll.odd ?: rank;
        else if (never_started(rank, usual))
            vector_append(&report->arena, &roll.late, rank->number.value);
    }
    /* A paste with one rank's lines says nothing of the others. */
    if (roll.waited.count * 2 <= highest || highest >= MOST_RANKS_SOUGHT) {
        debug("rule", "no rank is called silent: the log has too few of them");
        return roll;
    }
    for (uint64_t number = 0; number <= highest; number++) {
        const struct rank_outcome *rank = ranks_find(&report->ranks, number);
        if (!rank || (!rank_timed_out(rank) && !rank->last_enqueued.known))
            vector_append(&report->arena, &roll.silent, number);
    }
    return roll;
}

static const char *say_end(const struct judgement *judgement, const struct rank_outcome *rank)
{
    return rank->signal ? say(judgement, "was killed by %s", rank->signal)
                        : say(judgement, "exited with status %" PRIu64, rank->exit_status.value);
}

/* Returns a sentence on the rank that is to blame, or "". */
static const char *explain_absence(struct judgement *judgement, const struct rank_outcome *usual,
                                   struct roll_call *roll)
{
    const struct rank_outcome *failed = ranks_first_failure(&judgement->report->ranks);
    /* The watchdog aborts every rank, also one that is only late. */
    if (failed && !rank_timed_out(failed) && !string_equals(failed->signal, "SIGABRT")) {
        add_next_step(judgement, "Read what rank %" PRIu64 " printed last.", failed->number.value);
        return say(judgement, " Rank %" PRIu64 " failed first: it %s.", failed->number.value,
                   say_end(judgement, failed));
    }
    if (roll->odd && roll->odd->last_enqueued.known && usual->last_enqueued.known &&
        !string_equals(roll->odd->group, usual->group)) {
        debug("rule",
              "the ranks wait in different process groups, whose collectives need not match");
        return say(judgement, " In another process group, rank %" PRIu64 " waited in %s.",
                   roll->odd->number.value, say_collective(judgement, &roll->odd->timed_out));
    }
    if (roll->odd && !roll->odd->last_enqueued.known &&
        roll->odd->timed_out.sequence.value != usual->timed_out.sequence.value)
        return say(judgement, " Rank %" PRIu64 " waited in %s, perhaps in another process group.",
                   roll->odd->number.value, say_collective(judgement, &roll->odd->timed_out));
    if (roll->odd) {
        add_next_step(judgement,
                      "Find the branch or the batch on which these ranks part: all must call "
                      "the same collectives in the same order, with the same sizes.");
        return say(judgement, " Rank %" PRIu64 " waited in %s instead.", roll->odd->number.value,
                   say_collective(judgement, &roll->odd->timed_out));
    }
    address_list *absent = roll->late.count > 0 ? &roll->late : &roll->silent;
    if (absent->count == 0)
        return "";
    const char *ranks = say_ranks(judgement, absent);
    add_next_step(judgement,
                  "Find what kept %s: a save or an evaluation that the others skip, a slow "
                  "input, or fewer batches.",
                  ranks);
    if (absent == &roll->late)
        return say(judgement, " It was never started by %s.", ranks);
    return say(judgement, " The log has no timeout from %s, which may never have arrived%s.", ranks,
               usual->group ? ", or be outside this group" : "");
}

bool collective_timeout_verdict(struct judgement *judgement)
{
    struct report *report = judgement->report;
    const struct rank_outcome *usual = find_usual(&report->ranks);
    if (!usual)
        return false;

    const struct collective *collective = &usual->timed_out;
    struct roll_call roll = call_roll(report, usual);
    const char *absence = explain_absence(judgement, usual, &roll);
    if (usual->last_enqueued.known && usual->last_completed.known)
        add_evidence(judgement,
                     "Rank %" PRIu64 " had started collectives up to number %" PRIu64
                     ", and completed up to %" PRIu64 ".",
                     usual->number.value, usual->last_enqueued.value, usual->last_completed.value);
    if (judgement->top)
        add_evidence(judgement,
                     "The stack is the watchdog's, and does not show the call that waited.");
    add_next_step(judgement,
                  "While it hangs, `inquest attach --children` on the launcher shows where "
                  "each rank is. `TORCH_NCCL_TRACE_BUFFER_SIZE=2000` makes PyTorch record that.");

    judgement->blamed = judgement->top = NULL;
    report->diagnosis.title =
        say(judgement, "Collective timeout in %s", collective->name ?: "NCCL");
    return conclude(
        judgement, CAUSE_COLLECTIVE_TIMEOUT, CONFIDENCE_CERTAIN, "%s timed out on %s%s%s.%s",
        say_collective(judgement, &(struct collective){collective->name, collective->sequence}),
        say_ranks(judgement, &roll.waited),
        usual->group ? say(judgement, " of process group %s", usual->group) : "",
        collective->timeout_ms.known
            ? say(judgement, " after %s", text_duration((int64_t)collective->timeout_ms.value).text)
            : "",
        absence);
}

void first_failure_advice(struct judgement *judgement)
{
    const struct report *report = judgement->report;
    const struct rank_outcome *failed = ranks_first_failure(&report->ranks);
    if (!failed || report->diagnosis.cause == CAUSE_COLLECTIVE_TIMEOUT)
        return;
    add_evidence(judgement, "The launcher saw rank %" PRIu64 " fail first: it %s.",
                 failed->number.value, say_end(judgement, failed));
    if (!judgement->top && is_memory_fault(judgement))
        add_next_step(judgement,
                      "Set `PYTHONFAULTHANDLER=1` to get the Python stack of such a crash.");
}
