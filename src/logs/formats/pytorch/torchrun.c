/*
 * torchrun's summary of the ranks that failed. One that a signal killed is an incident. One that
 * exited has printed its own exception, so the summary only adds to what else the log shows.
 */
#include "logs/format.h"
#include "logs/parse/pattern.h"
#include "logs/parse/signals.h"

#include <signal.h>

static const char *const first_failure = "failed (exitcode: %d) local_rank: %d (pid: %d) of %w: %s";

struct summary {
    struct report *report;
    struct rank_outcome entry; /* being read */
    bool in_root_cause;
};

static const char *opens(struct slice line)
{
    return pattern_locate(line, WORDS(first_failure,
                                      "Root Cause (first observed failure):", "<NO_OTHER_FAILURES>",
                                      "raise ChildFailedError(%$", "errors.ChildFailedError:%$"));
}

static void set_exit(struct rank_outcome *rank, int64_t code, uint64_t pid)
{
    rank->pid = (int64_t)pid;
    if (code < 0 && code > -NSIG)
        rank->signal = log_signal_name(NULL, -code);
    else
        rank->exit_status = KNOWN((uint64_t)code);
}

static void take_as_incident(struct report *report, const struct rank_outcome *rank)
{
    report->process.pid = rank->pid;
    report->process.rank.number = rank->number;
    report->signal.name = rank->signal;
    report->host = rank->host;
}

static void end_entry(struct summary *summary)
{
    struct report *report = summary->report;
    struct rank_outcome entry = EXCHANGE(summary->entry, (struct rank_outcome){0});
    entry.failed_first = summary->in_root_cause;
    if (entry.failed_first)
        take_as_incident(report, &entry);
    if (entry.number.known && (entry.failed_first || report->ranks.count < RANK_OUTCOME_LIMIT))
        vector_append(&report->arena, &report->ranks, entry);
}

static bool read_line(struct summary *summary, struct slice line)
{
    struct report *report = summary->report;
    struct rank_outcome *entry = &summary->entry;
    struct match match;
    if (pattern_match(line, first_failure, &match)) {
        struct rank_outcome first = {0};
        set_exit(&first, (int64_t)match.number[0], match.number[2]);
        take_as_incident(report, &first);
        if (slice_is(match.text[3], "binary"))
            report->process.executable = report_text(report, match.text[4]);
    } else if (pattern_match(line, "%w FAILED%$", &match)) {
        report->process.name = report_text(report, match.text[0]);
    } else if (slice_starts_with(line, "Root Cause")) {
        summary->in_root_cause = true;
    } else if (pattern_match(line, "host%_: %w", &match)) {
        entry->host = report_text(report, match.text[0]);
    } else if (pattern_match(line, "rank%_: %d ", &match)) {
        entry->number = KNOWN(match.number[0]);
    } else if (pattern_match(line, "exitcode%_: %d (pid: %d)", &match)) {
        set_exit(entry, (int64_t)match.number[0], match.number[1]);
        end_entry(summary);
    } else {
        return pattern_match_any(line,
                                 WORDS("Traceback (most", "File \"%s\", line",
                                       "Failures:", "[%d]:%$", "time%_: ", "error_file",
                                       "traceback%_: ", "<NO_OTHER", "-----", "====="),
                                 NULL) ||
               slice_contains(line, "ChildFailedError");
    }
    return true;
}

static bool parse(struct log_reader *reader, const struct log_line *opening, struct report *report)
{
    struct summary summary = {.report = report};
    for (const struct log_line *line = opening; line; line = log_next(reader)) {
        if (line != opening && pattern_find(line->text, first_failure, NULL))
            break;
        if (read_line(&summary, line->text))
            log_keep(reader, line);
        if (ranks_first_failure(&report->ranks) && slice_starts_with(line->text, "====="))
            break;
    }
    report->kind = report->signal.name ? KIND_CRASH : KIND_UNKNOWN;
    return report->process.pid != 0;
}

const struct log_format torchrun_format = {
    .name = "pytorch",
    .markers =
        WORDS("(exitcode: ", "first observed failure", "NO_OTHER_FAILURES", "ChildFailedError"),
    .opens = opens,
    .parse = parse,
    .patience = 12,
    .from_outside = true,
    .tells_of_job = true,
};
