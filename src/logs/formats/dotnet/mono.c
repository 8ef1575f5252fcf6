/*
 * Mono's report of a native crash. Since 5.20 banners divide its sections; before, the signal came
 * last, after the stacks and whatever a debugger printed.
 */
#include "logs/format.h"
#include "logs/formats/dotnet/frame.h"
#include "logs/parse/native_frame.h"
#include "logs/parse/pattern.h"
#include "logs/parse/signals.h"
#include "logs/parse/stack.h"

struct mono_log {
    struct report *report;
    struct thread native, managed;
    bool in_debugger;
};

static const char *const signal_line = "Got a %w while executing native code";

static const char *const remarks[] = {
    "=====",
    "Native Crash Reporting",
    "a fatal error in the mono",
    "used by your application",
    "Native stacktrace:",
    "Managed Stacktrace:",
    "Stacktrace:",
    "Basic Fault Ad",
    "/proc/self/maps",
    "%x-%x %w ",
    "0x%x %x %x ",
    "at <unknown>",
    "No native Android",
    "Telemetry Dumper",
    "Pkilling ",
    "Entering thread summarizer",
    "Finished thread summarizer",
    "Waiting for dumping",
    NULL,
};

static const char *opens(struct slice line)
{
    return pattern_locate(line, WORDS("Native Crash Reporting%$", signal_line,
                                      "Native stacktrace:%$", "Managed Stacktrace:%$"));
}

static const char *signal_named(struct slice word)
{
    if (slice_is(word, "segv"))
        return "SIGSEGV";
    return slice_is(word, "abrt") ? "SIGABRT" : log_signal_mentioned(word);
}

/* "0x5568c46bb03c - mono : mono_handle_native_crash", or what backtrace_symbols() prints. */
static bool read_native_frame(struct report *report, struct slice line, struct frame *frame)
{
    struct match match;
    if (!pattern_match(line, "0x%x - %s", &match))
        return (native_frame_read(report, line, frame) && frame->address.known) ||
               native_frame_read_darwin(report, line, frame);
    frame->address = KNOWN(match.number[0]);
    if (slice_contains(match.text[1], " : ")) {
        frame->module = report_text(report, slice_before(match.text[1], " : "));
        native_frame_set_symbol(report, frame, slice_after(match.text[1], " : "));
    }
    return true;
}

static bool read_line(struct mono_log *log, struct slice line)
{
    struct report *report = log->report;
    struct frame managed = {0}, native = {0};
    struct match match;
    if (slice_contains_any(line, WORDS("Debug info from gdb", "External Debugger Dump")))
        log->in_debugger = true;
    else if (pattern_match(line, signal_line, &match))
        report->signal.name = signal_named(match.text[0]);
    else if (pattern_match(line, "Memory around native instruction pointer (0x%x)", &match))
        thread_set_register(&report->arena, &log->native, SLICE("pc"), match.number[0]);
    else if (dotnet_frame_read(report, line, &managed))
        log_add_frame(report, &log->managed, managed);
    else if (read_native_frame(report, line, &native))
        log_add_frame(report, &log->native, native);
    else
        return pattern_match_any(line, remarks, NULL);
    return true;
}

/* The debugger sees Mono's handler at work, which adds nothing to the stacks. */
static bool skip_debugger(struct mono_log *log, const struct log_line *line)
{
    if (slice_starts_with_any(line->text, WORDS("Got a ", "Basic Fault", "Managed Stacktrace")) ||
        (line->opens && !line->opens->from_outside))
        log->in_debugger = false;
    return log->in_debugger;
}

/* In old versions the managed frames come before the line that gives Mono away. */
static void read_earlier_frames(struct log_reader *reader, struct mono_log *log)
{
    enum { GAP = 2 };
    size_t first = 0;
    const struct log_line *line;
    for (size_t distance = 1; distance <= first + GAP && (line = log_before(reader, distance));
         distance++)
        if (pattern_match_any(line->text, WORDS("at %s <0x", "at %s [0x"), NULL) ||
            pattern_match_any(line->text, remarks, NULL))
            first = distance;
    for (; first > 0; first--)
        if (read_line(log, log_before(reader, first)->text))
            log_keep(reader, log_before(reader, first));
}

/* Why Mono aborts. An exception or a stack may stand between that and the banner. */
static void read_last_words(struct log_reader *reader, struct report *report)
{
    enum { FURTHEST = 8 };
    const struct log_line *line;
    for (size_t distance = 1; distance <= FURTHEST && (line = log_before(reader, distance));
         distance++) {
        struct match match;
        if (pattern_find_any(line->text, WORDS("Managed code called FailFast%s", "Assertion at %s"),
                             &match)) {
            report_add_message(report, MESSAGE_FATAL, slice_between(match.start, match.rest.data));
            log_keep(reader, line);
            return;
        }
    }
}

static bool parse(struct log_reader *reader, const struct log_line *opening, struct report *report)
{
    struct mono_log log = {.report = report};
    read_earlier_frames(reader, &log);
    for (const struct log_line *line = opening; line; line = log_next(reader)) {
        if (report->signal.name &&
            (slice_starts_with_any(line->text, WORDS("Native Crash", "Stacktrace:", "Got a "))))
            break;
        if (skip_debugger(&log, line) || read_line(&log, line->text))
            log_keep(reader, line);
    }
    if (string_equals(report->signal.name, "SIGABRT"))
        read_last_words(reader, report);
    struct thread *thread = log_add_thread(report);
    *thread = log.native;
    thread->failing = true;
    log_mark_handler(thread);
    vector_for_each (frame, &log.managed.frames)
        log_add_frame(report, thread, *frame);
    report_add_runtime(report, "mono", SLICE(""));
    return report->signal.name || thread->frames.count > 0;
}

const struct log_format mono_format = {
    .name = "mono",
    .markers = WORDS("Native Crash Rep", "executing native code", "Native stacktrace",
                     "Managed Stacktrace"),
    .opens = opens,
    .parse = parse,
    .patience = 6,
};
