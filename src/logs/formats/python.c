/*
 * What CPython's faulthandler prints on a fatal signal, a fatal error, a timeout or on request.
 * It is not a traceback: the innermost frame comes first, and "line 7" has no comma after it.
 */
#include "logs/format.h"
#include "logs/parse/facts.h"
#include "logs/parse/native_frame.h"
#include "logs/parse/pattern.h"
#include "logs/parse/signals.h"
#include "logs/parse/stack.h"

#include <inttypes.h>

/* Windows exception codes from here on are errors; those below are handled as a rule. */
#define FIRST_WINDOWS_ERROR UINT64_C(0xc0000000)
#define WINDOWS_CXX_EXCEPTION UINT64_C(0xe06d7363)

struct python_log {
    struct report *report;
    struct thread *thread;
    struct thread native; /* the current thread's C stack, from 3.14 on */
    bool has_current;
};

static const char *const headers[] = {
    "Fatal Python error: %s",
    "Windows fatal exception: %s",
    "Timeout (%d:%d:%w)!",
    NULL,
};
static const char *const thread_headers[] = {
    "Current thread 0x%x%s(most recent call first):",
    "Thread 0x%x%s(most recent call first):",
    "Stack (most recent call first):",
    NULL,
};

static const struct {
    const char *words, *name;
} windows_exceptions[] = {
    {"access violation", "EXCEPTION_ACCESS_VIOLATION"},
    {"stack overflow", "EXCEPTION_STACK_OVERFLOW"},
    {"int divide by zero", "EXCEPTION_INT_DIVIDE_BY_ZERO"},
    {"integer overflow", "EXCEPTION_INT_OVERFLOW"},
    {"float divide by zero", "EXCEPTION_FLT_DIVIDE_BY_ZERO"},
    {"float overflow", "EXCEPTION_FLT_OVERFLOW"},
    {"page error", "EXCEPTION_IN_PAGE_ERROR"},
};

static const char *opens(struct slice line)
{
    return pattern_locate(line, headers) ?: pattern_locate(line, thread_headers);
}

/* faulthandler sees an exception before the handlers do, so one that it prints may be harmless. */
static void read_windows_exception(struct report *report, struct slice text)
{
    struct match match;
    report->process.os = "windows";
    array_for_each (exception, windows_exceptions)
        if (slice_starts_with(text, exception->words))
            report->signal.name = exception->name;
    if (!pattern_match(text, "code 0x%x", &match))
        return;
    const char *code = arena_format(&report->arena, "0x%08" PRIx64, match.number[0]);
    const char *name = log_windows_exception_name(match.number[0]);
    if (name ||
        (match.number[0] >= FIRST_WINDOWS_ERROR && match.number[0] != WINDOWS_CXX_EXCEPTION)) {
        report->signal.name = name ?: code;
        return;
    }
    report->kind = KIND_DUMP;
    report->source.trigger = code;
    report_add_note(report, "Windows exception %s is usually handled, and the program runs on.",
                    code);
}

static void read_header(struct report *report, struct slice line)
{
    struct match match;
    if (pattern_match(line, "Windows fatal exception: %s", &match)) {
        log_add_detail(report, "exception", match.text[0]);
        read_windows_exception(report, match.text[0]);
    } else if (pattern_match(line, "Fatal Python error: %s", &match)) {
        struct slice text = match.text[0];
        slice_skip(&text, "(pygame parachute) ");
        if (slice_starts_with_any(text,
                                  WORDS("Segmentation", "Bus ", "Illegal", "Aborted", "Floating")))
            report->signal.name = slice_starts_with(text, "Floating") ? "SIGFPE"
                                  : slice_starts_with(text, "Seg")    ? "SIGSEGV"
                                                                      : log_signal_mentioned(text);
        else
            report_add_message(report, MESSAGE_FATAL, line);
    } else if (pattern_match(line, "Timeout (%s)!", &match)) {
        report->kind = KIND_HANG;
        report->source.trigger = "timeout";
        report->source.suspected = true;
        log_add_detail(report, "timeout", match.text[0]);
    } else {
        report->kind = KIND_DUMP;
    }
}

/* "Current thread 0x00007f755924d780 [python] (most recent call first):" */
static void begin_thread(struct python_log *log, struct slice line)
{
    struct report *report = log->report;
    struct match match;
    struct thread *thread = log->thread = log_add_thread(report);
    if (pattern_find(line, "0x%x", &match)) {
        thread->id = (int64_t)match.number[0];
        thread->handle = arena_format(&report->arena, "0x%" PRIx64, match.number[0]);
    }
    if (pattern_find(line, " [%S] (most", &match))
        thread->name = report_text(report, match.text[0]);
    if (!slice_starts_with(line, "Thread")) {
        log->has_current = true;
        thread->failing = report->kind == KIND_CRASH;
    }
}

/* Dumps on request follow each other without a header. */
static bool starts_next_dump(const struct python_log *log, struct slice line)
{
    struct match match;
    if (pattern_locate(line, headers))
        return true;
    if (!pattern_find_any(line, thread_headers, &match) || log->report->threads.count == 0)
        return false;
    if (*match.start != 'T')
        return log->has_current;
    return log->report->threads.items[0].id == (int64_t)match.number[0];
}

/* The path of a library says which version it is: "/usr/lib/python3.10/threading.py". */
static void infer_version(struct report *report, struct slice path)
{
    struct match match;
    if (pattern_find_any(path, WORDS("/lib/python%d.%d", "/lib64/python%d.%d"), &match))
        report_add_runtime(
            report, "cpython",
            slice_between(match.text[0].data, match.text[1].data + match.text[1].size));
}

static bool read_frame(struct python_log *log, struct slice line)
{
    struct report *report = log->report;
    struct match match;
    if (log->thread && pattern_match(line, "File \"%S\", line %w in %s", &match)) {
        struct frame frame = {
            .language = LANGUAGE_PYTHON,
            .function = report_text(report, match.text[2]),
            .file = report_text(report, match.text[0]),
        };
        slice_take_signed(&match.text[1], &frame.line);
        log_add_frame(report, log->thread, frame);
        infer_version(report, match.text[0]);
    } else if (pattern_match(line, "Binary file \"%S\", at %S [%x]", &match)) {
        struct frame frame = {.module = report_text(report, match.text[0]),
                              .address = KNOWN(match.number[2])};
        if (pattern_match(match.text[1], "+%x", &match))
            frame.module_offset = KNOWN(match.number[0]);
        else
            native_frame_set_symbol(report, &frame,
                                    slice_before(slice_after(line, "\", at "), " ["));
        log_add_frame(report, &log->native, frame);
    } else {
        return false;
    }
    return true;
}

static bool read_line(struct python_log *log, struct slice line)
{
    struct match match;
    if (pattern_find_any(line, thread_headers, &match))
        begin_thread(log, slice_between(match.start, match.rest.data));
    else if (pattern_match(line, "Extension modules: %s", &match))
        log_add_detail(log->report, "extension modules", match.text[0]);
    else if (pattern_match(line, "Python runtime state: %s", &match))
        log_add_detail(log->report, "runtime state", match.text[0]);
    else if (slice_is(line, "Garbage-collecting") && log->thread)
        log->thread->state = "garbage-collecting";
    else if (slice_is(line, "...") && log->thread)
        report_add_note(log->report,
                        "The dump leaves out frames or threads where it says \"...\".");
    else
        return read_frame(log, line) ||
               slice_starts_with_any(line, WORDS("<no Python frame>", "<Cannot show all",
                                                 "Current thread's C stack", "Binary file ",
                                                 "<truncated rest"));
    return true;
}

/* Nothing says which call of the interpreter ran which Python frames, so they come last. */
static void add_native_frames(struct python_log *log)
{
    struct report *report = log->report;
    if (log->native.frames.count == 0)
        return;
    struct thread *thread = report_failing_thread(report) ?: log_add_thread(report);
    thread->failing = report->kind == KIND_CRASH;
    log_mark_handler(&log->native);
    vector_for_each (frame, &thread->frames)
        log_add_frame(report, &log->native, *frame);
    thread->frames = log->native.frames;
}

static bool parse(struct log_reader *reader, const struct log_line *opening, struct report *report)
{
    struct python_log log = {.report = report};
    read_header(report, opening->text);
    if (!pattern_match_any(opening->text, headers, NULL))
        read_line(&log, opening->text);

    for (const struct log_line *line; (line = log_next(reader));) {
        if (line->opens && starts_next_dump(&log, line->text))
            break;
        if (read_line(&log, line->text))
            log_keep(reader, line);
        if (slice_starts_with(line->text, "Extension modules:"))
            break;
    }
    add_native_frames(&log);
    report_add_runtime(report, "cpython", SLICE(""));
    if (report->kind == KIND_CRASH && !log.has_current && report->threads.count > 0)
        report_add_note(report, "No thread is marked as the current one: the log was cut, or the "
                                "thread that failed ran no Python code.");
    return report->kind == KIND_CRASH || report->threads.count > 0;
}

/* A paste can join the lines into one. */
static size_t first_line_length(struct slice text)
{
    return pattern_split(
        text, WORDS(" File \"", " Current thread 0x", " Thread 0x", " Extension modules: "));
}

const struct log_format python_format = {
    .name = "python",
    .markers = WORDS("Fatal Python error", "Windows fatal exception", "Timeout (",
                     "(most recent call first):"),
    .opens = opens,
    .parse = parse,
    .patience = 30,
    .first_line_length = first_line_length,
};
