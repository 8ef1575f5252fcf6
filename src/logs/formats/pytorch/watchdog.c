/*
 * PyTorch's watchdog of NCCL collectives. Each rank that waited prints the timeout several times,
 * in lines that interleave with the other ranks'. All of them are one incident.
 */
#include "logs/format.h"
#include "logs/formats/backtrace/frames.h"
#include "logs/parse/facts.h"
#include "logs/parse/pattern.h"
#include "logs/parse/stack.h"

static const char *const timeout = "[Rank %d] Watchdog caught collective operation timeout: ";

/* Another thread watches the watchdog, which a CUDA call that never returns can block. */
static const char *const stuck = "Rank %d] ProcessGroupNCCL's watchdog got stuck for %d seconds";

/* A rank that did not time out itself is told by one that did, and says how far it has come. */
static const char *const progress_reports[] = {
    "Rank %d] Received a dump signal",
    "Rank %d] Received a global timeout",
    "Rank %d] Observed flight recorder dump signal",
    NULL,
};

static const char *const remarks[] = {
    "Some NCCL operations have failed",
    "To avoid data inconsistency",
    "Exception raised from ",
    "Stack trace of the failed collective",
    "First PG on this rank",
    "Heartbeat monitor timed out",
    "preparing to dump debug info",
    "an instance of 'c10::DistBackendError'",
    "an instance of 'std::runtime_error'",
    "terminate called recursively",
    NULL,
};

static const char *opens(struct slice line)
{
    return pattern_locate(line, WORDS(timeout, stuck)) ?: pattern_locate(line, progress_reports);
}

/* "Rank 1]" counts within a process group. The "[rank5]:" before it, if any, counts in the job. */
static uint64_t job_rank(const struct log_line *line, const struct match *in_group)
{
    struct slice lead = slice_between(line->text.data, in_group->start);
    if (!slice_contains_any(lead, WORDS("[rank", "Watchdog caught")))
        lead = line->prefix;
    struct match match;
    bool tagged =
        pattern_match(slice_from(lead, slice_find_last(lead, "[rank")), "[rank%d]:", &match);
    return tagged && !slice_contains(match.rest, "Watchdog caught") ? match.number[0]
                                                                    : in_group->number[0];
}

static struct rank_outcome *rank_of(struct report *report, uint64_t number)
{
    struct rank_outcome *rank = ranks_find(&report->ranks, number);
    if (!rank && report->ranks.count < RANK_OUTCOME_LIMIT) {
        rank = vector_push(&report->arena, &report->ranks);
        rank->number = KNOWN(number);
    }
    return rank;
}

static struct number find_number(struct slice text, const char *const *patterns)
{
    struct match match;
    bool found = pattern_find_any(text, patterns, &match) && (int64_t)match.number[0] >= 0;
    return found ? KNOWN(match.number[0]) : (struct number){0};
}

/* What a rank has queued behind the collective that hangs times out too, in any order. */
static bool is_oldest(const struct rank_outcome *rank, struct number sequence)
{
    return !rank_timed_out(rank) ||
           (sequence.known && sequence.value < rank->timed_out.sequence.value);
}

/* "WorkNCCL(SeqNum=9204, OpType=ALLREDUCE, NumelIn=524288, NumelOut=524288, Timeout(ms)=600000)" */
static bool read_timeouts(struct report *report, const struct log_line *line)
{
    struct match match = {.rest = line->text}, name;
    bool found = false;
    for (; pattern_find(match.rest, timeout, &match); found = true) {
        struct rank_outcome *rank = rank_of(report, job_rank(line, &match));
        struct slice work = slice_before(match.rest, " ran for");
        struct number sequence = find_number(work, WORDS("SeqNum=%d,"));
        if (!rank || !pattern_find(work, "OpType=%w,", &name) || !is_oldest(rank, sequence))
            continue;
        rank->timed_out = (struct collective){
            .name = report_text(report, name.text[0]),
            .sequence = sequence,
            .elements = find_number(work, WORDS("NumelIn=%d,")),
            .timeout_ms = find_number(work, WORDS("Timeout(ms)=%d)")),
        };
    }
    return found;
}

/* "[PG ID 0 PG GUID 0(default_pg) Rank 1] ... last enqueued NCCL work: 9206, last completed ..." */
static bool read_progress(struct report *report, const struct log_line *line)
{
    struct match match, group;
    if (!pattern_find(line->text, "Rank %d] %sast enqueued ", &match))
        return pattern_find_any(line->text, progress_reports, NULL);
    struct rank_outcome *rank = rank_of(report, job_rank(line, &match));
    if (!rank || rank->last_enqueued.known)
        return true;
    rank->last_enqueued = find_number(match.rest, WORDS("work: %d,"));
    rank->last_completed =
        find_number(match.rest, WORDS("completed NCCL work: %d", "completed work: %d"));
    const char *const *groups = WORDS("[PG ID %d ", "[PG %d ");
    if (pattern_find_any(line->text, groups, &group) && group.number[0] != 0)
        rank->group = report_text(report, group.text[0]);
    return true;
}

static bool read_stuck(struct report *report, const struct log_line *line)
{
    struct match match;
    if (!pattern_find(line->text, stuck, &match))
        return false;
    log_add_message(report, MESSAGE_FATAL,
                    slice_after(slice_between(match.start, match.rest.data), "] "));
    rank_of(report, job_rank(line, &match));
    return true;
}

/* Every rank prints the same few stacks. The first is kept, by taking each number once. */
static bool read_frame(struct report *report, struct thread *thread, bool *complete,
                       struct slice line)
{
    struct trace_frame read;
    line = slice_from(line, slice_find(line, "frame #"));
    if (!trace_frame_read(report, line, true, &read))
        return false;
    const struct frame *last = vector_last(&thread->frames);
    *complete |= last && !last->function && read.position.value == 0;
    if (!*complete && read.position.value == thread->frames.count)
        log_add_frame(report, thread, read.frame);
    return true;
}

static bool parse(struct log_reader *reader, const struct log_line *opening, struct report *report)
{
    struct thread *thread = log_add_thread(report);
    *thread = (struct thread){.name = WATCHDOG_THREAD, .failing = true};
    bool complete = false;
    for (const struct log_line *line = opening; line; line = log_next(reader)) {
        struct slice text = line->text;
        if (read_timeouts(report, line) || read_stuck(report, line) ||
            read_progress(report, line) || read_frame(report, thread, &complete, text) ||
            slice_contains_any(text, remarks))
            log_keep(reader, line);
    }
    bool has_failed = ranks_first_timeout(&report->ranks) || report->messages.count > 0;
    report->kind = has_failed ? KIND_CRASH : KIND_UNKNOWN;
    report_add_runtime(report, "pytorch", SLICE(""));
    return report->ranks.count > 0;
}

const struct log_format watchdog_format = {
    .name = "pytorch",
    .markers = WORDS("Watchdog caught", "watchdog got stuck", " dump signal", "a global timeout"),
    .opens = opens,
    .parse = parse,
    .patience = 20,
    .from_outside = true,
    .tells_of_job = true,
};
