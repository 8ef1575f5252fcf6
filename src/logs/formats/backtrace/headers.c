#include "logs/formats/backtrace/headers.h"

#include "base/clock.h"
#include "logs/parse/facts.h"
#include "logs/parse/pattern.h"
#include "logs/parse/signals.h"

/* A line that merely mentions a signal counts only just before the frames. */
enum { NEAR_LINES = 6, FAR_LINES = 40 };

static const struct handler {
    const char *name, *pattern;
} handlers[] = {
    {"Open MPI", "*** Process received signal ***"},
    {"UCX", "Caught signal %d (%w %w: "},
    {"UCX", "Caught signal %d (%w %w %w: "},
    {"UCX", "==== backtrace (tid:"},
    {"UCX", "==== backtrace ===="},
    {"glog", "*** Aborted at %d ("},
    {"glog", "*** SIG%w (@0x%x) received by PID"},
    {"glog check", "*** Check failure stack trace: ***"},
    {"Abseil", "*** SIG%w received at time=%d"},
    {"segfault-handler", "PID %d received SIG%w for address: "},
    {"LLVM", "PLEASE submit a bug report to "},
    {"Chromium", "Received signal %d SEGV_"},
};

/* Lines that follow the first in a known handler's header. */
static const char *const continuations[] = {
    "Signal: %s (%d)",
    "Signal code: ",
    "Failing at address: ",
    "Associated errno: ",
    "*** SIG%w (@0x%x) received by PID",
    "*** Signal %d (SIG",
    "==== backtrace",
    "Stack dump:",
    NULL,
};

static const char *const signal_announcements[] = {
    "ot signal %d",   "aught signal %d",   "eceived signal %d", "by signal: %d",   "Signal No.: %d",
    "atal signal %d", "aught signal (%d)", "rror: signal %d",   "Signal: %s (%d)", NULL,
};

static const char *const numbered_signals[] = {
    "ignal %d",  "ignal: %d",      "ignal (%d", "ignal #%d", "ignal=%d", "ignal number %d",
    "SIGNAL %d", "Signal No.: %d", "signum %d", "sig=%d",    NULL,
};

static const struct handler *handler_find(struct slice line, struct match *match)
{
    array_for_each (handler, handlers)
        if (pattern_find(line, handler->pattern, match))
            return handler;
    return NULL;
}

const char *trace_header_locate(struct slice line)
{
    struct match match;
    if (!handler_find(line, &match))
        return NULL;
    /* A debugger shows the same words as a string argument. */
    return slice_contains(slice_between(line.data, match.start), "=0x") ? NULL : match.start;
}

static void read_signal(struct report *report, struct slice line)
{
    struct signal *signal = &report->signal;
    struct match match;
    if (!signal->name && !slice_starts_with(line, "*** Aborted at"))
        signal->name = log_signal_mentioned(line);
    if (!signal->name && pattern_find_any(line, numbered_signals, &match))
        signal->name = log_signal_name(report->process.os, (int64_t)match.number[0]);
}

static void read_address(struct report *report, struct slice line)
{
    struct match match;
    if (report->signal.address.known)
        return;
    if (pattern_find_any(line, WORDS("address (nil)", "address: (nil)", "address is (nil)"), NULL))
        report->signal.address = KNOWN(0);
    else if (pattern_find_any(line,
                              WORDS("address 0x%x", "address: 0x%x", "address is 0x%x", "(@0x%x)",
                                    ") (0x%x) received", "SEGV_%w %x", "si_addr=0x%x"),
                              &match))
        report->signal.address = KNOWN(
            match.number[slice_starts_with(slice_between(match.start, match.rest.data), "SEGV_")]);
}

static void read_facts(struct report *report, struct slice line)
{
    static const struct log_fact facts[] = {
        FACT_ID("...PID %d", process.pid),        FACT_ID("...PID: %d", process.pid),
        FACT_ID("...pid %d", process.pid),        FACT_ID("...pid=%d", process.pid),
        FACT_ID("...ProcessID: %d", process.pid), {0},
    };
    read_signal(report, line);
    read_address(report, line);
    log_read_facts(report, facts, line);
    report->signal.code = report->signal.code ?: log_signal_code_described(line);
}

/*
 * Open MPI writes "[host:pid]" before each line, and UCX "[host:pid:thread:tid]" before the first.
 */
static void read_mpi_tag(struct report *report, struct slice prefix)
{
    struct match match;
    if (pattern_match(slice_from(prefix, slice_find_last(prefix, "[")), "[%w:%d", &match)) {
        report->host = report_text(report, match.text[0]);
        report->process.pid = (int64_t)match.number[1];
    }
}

bool trace_header_read(struct report *report, const struct log_line *line)
{
    enum { LATEST_SECOND = INT32_MAX };
    struct match match;
    const struct handler *handler = handler_find(line->text, &match);
    if (!handler)
        return false;
    log_add_detail(report, HANDLER_DETAIL, slice_of(handler->name));
    if (string_is_any(handler->name, "Open MPI", "UCX"))
        read_mpi_tag(report, line->prefix);
    if (pattern_find_any(line->text, WORDS("Aborted at %d", "at time=%d"), &match) &&
        match.number[0] <= LATEST_SECOND)
        report->time = clock_format(&report->arena, (int64_t)match.number[0] * SECOND_MS);
    if (!string_equals(handler->name, "LLVM"))
        read_facts(report, line->text);
    return true;
}

bool trace_header_continue(struct report *report, struct slice line)
{
    if (!pattern_match_any(line, continuations, NULL))
        return false;
    read_facts(report, line);
    return true;
}

bool trace_trailer_read(struct report *report, struct slice line)
{
    if (!pattern_find_any(line, WORDS(" at address 0x%x%$", "). Server aborting"), NULL) ||
        !log_signal_mentioned(line))
        return false;
    read_facts(report, line);
    return true;
}

void trace_header_read_home_made(struct log_reader *reader, struct report *report,
                                 size_t frame_lines)
{
    size_t first = 0;
    const struct log_line *line;
    for (size_t distance = frame_lines + 1;
         distance <= frame_lines + FAR_LINES && !first && (line = log_before(reader, distance));
         distance++) {
        if (distance <= frame_lines + NEAR_LINES ||
            pattern_find_any(line->text, signal_announcements, NULL))
            read_signal(report, line->text);
        first = report->signal.name ? distance : 0;
    }
    if (!first)
        return;
    log_keep(reader, log_before(reader, first));
    for (size_t distance = first; distance > frame_lines && distance + NEAR_LINES > first;
         distance--)
        read_facts(report, log_before(reader, distance)->text);
}
