/*
 * What Julia's runtime prints on a signal, from 1.0 on, and the output of
 * jl_print_task_backtraces(). Stacks may follow each other with nothing between them.
 */
#include "logs/format.h"
#include "logs/formats/julia/frame.h"
#include "logs/parse/facts.h"
#include "logs/parse/pattern.h"
#include "logs/parse/signals.h"
#include "logs/parse/stack.h"
#include "names/roles.h"

/* How many of a stack's innermost frames show that it is idle. */
enum { WAITING_DEPTH = 3 };

struct julia_log {
    struct report *report;
    struct thread *thread; /* NULL between two stacks */
    bool has_header, is_julia, is_task_dump, has_ended;
    struct number pc;   /* which only the header on Windows gives, */
    struct frame first; /* with the frame there */
};

static const char *const signal_headers[] = {
    "signal (%d): %s", "signal (%d.%d): %s", "signal %d (%d): %s", "signal %d: %s", NULL,
};
static const char *const windows_header = "Exception: EXCEPTION_%w at 0x%x%s-- %s";
static const char *const task_dump_header = "==== Thread %d created %d live tasks";
static const char *const closing = "Allocations: %d (Pool: %d; Big: %d)";

static const char *find_signal_header(struct slice line)
{
    struct match match;
    if (!pattern_find_any(line, signal_headers, &match))
        return NULL;
    const char *start = match.start;
    struct slice before = slice_between(line.data, start),
                 description = slice_after(slice_between(start, match.rest.data), ": ");
    if (!log_signal_mentioned(description) &&
        !slice_contains_any(description,
                            WORDS("User defined", "Information request", "Abort trap")))
        return NULL;
    if (pattern_match(before, "%S[%d]%$", &match))
        return match.text[1].data - 1;
    /* Without a pid it begins its line, unlike "caught signal 15: Terminated". */
    before = slice_trim_end(before);
    bool follows_word = before.size > 0 && char_is_letter(before.data[before.size - 1]);
    return follows_word &&
                   !slice_starts_with(slice_between(start, line.data + line.size), "signal (")
               ? NULL
               : start;
}

/* Without a header, a stack is known by its end. */
static const char *opens(struct slice line)
{
    return find_signal_header(line)
               ?: pattern_locate(line, WORDS(windows_header, task_dump_header, closing,
                                             "start_task at %stask.c:%d"));
}

static bool read_signal_header(struct julia_log *log, struct slice line)
{
    struct report *report = log->report;
    struct match match;
    if (pattern_match(line, "[%d] %s", &match)) {
        report->process.pid = (int64_t)match.number[0];
        line = match.text[1];
    }
    if (!pattern_match_any(line, signal_headers, &match))
        return false;

    /* macOS repeats the number after the description, and numbers its signals its own way. */
    if (pattern_match(slice_after(line, ": "), "%s: %d%$", NULL))
        report->process.os = "macos";
    const char *os = report->process.os;
    const char *name = log_signal_mentioned(slice_after(line, ": "))
                           ?: log_signal_name(os, (int64_t)match.number[0]);
    /* These two ask for a stack and a profile, and the program runs on. */
    if (slice_contains_any(line, WORDS("User defined", "Information request"))) {
        report->kind = KIND_DUMP;
        report->source.trigger = name;
        return true;
    }
    report->signal.name = name;
    if (name && pattern_match_any(line, WORDS("signal (%d.%d)", "signal %d (%d)"), &match))
        report->signal.code = log_signal_code_name(os, name, (int64_t)match.number[1]);
    return true;
}

static bool read_header(struct julia_log *log, struct slice line)
{
    struct report *report = log->report;
    struct match match;
    if (pattern_match(line, windows_header, &match)) {
        /* The address is the program counter, and the frame after it is the first of the stack. */
        report->signal.name =
            arena_format(&report->arena, "EXCEPTION_%.*s", SLICE_ARGUMENTS(match.text[0]));
        report->process.os = "windows";
        log->pc = KNOWN(match.number[1]);
        if (julia_read_frame(report, match.text[3], &log->first))
            log->first.found_by = FOUND_BY_LOG;
        return true;
    }
    return read_signal_header(log, line);
}

static bool read_frame(struct julia_log *log, struct slice line)
{
    struct frame frame = {0};
    if (!julia_read_frame(log->report, line, &frame))
        return false;
    /* A null frame divides the threads of a dump. On its own it is a jump to null. */
    bool is_null = frame.address.known && frame.address.value == 0;
    if (is_null && log->report->threads.count > 0) {
        log->thread = NULL;
        return true;
    }
    if (!log->thread) {
        log->thread = log_add_thread(log->report);
        log->thread->task = !log->has_header;
    }
    log_add_frame(log->report, log->thread, frame);
    if (!log->has_header && !log->is_task_dump && string_equals(frame.function, "start_task"))
        log->thread = NULL;
    return true;
}

static bool read_task_line(struct julia_log *log, struct slice line)
{
    struct report *report = log->report;
    struct match match;
    if (pattern_match(line, "---- %s (0x%x)", &match)) {
        log->thread = log_add_thread(report);
        *log->thread = (struct thread){.id = (int64_t)match.number[1],
                                       .name = report_text(report, match.text[0]),
                                       .task = true};
    } else if (pattern_match(line, "(sticky: %d, started: %d, state: %d", &match) && log->thread) {
        static const char *const states[] = {"runnable", "done", "failed"};
        log->thread->state = !match.number[1]                     ? "not started"
                             : match.number[2] < COUNT_OF(states) ? states[match.number[2]]
                                                                  : NULL;
    } else if (slice_starts_with_any(line, WORDS("---- End", "==== "))) {
        log->thread = NULL;
        log->has_ended = slice_starts_with(line, "==== Done");
    } else {
        return false;
    }
    log->is_task_dump = true;
    return true;
}

static bool read_line(struct julia_log *log, struct slice line)
{
    struct match match;
    /* Some builds say whose each line is. */
    if (pattern_match(line, "thread (%d) %s", &match))
        line = match.text[1];
    if (pattern_match_any(line, WORDS("in expression starting at %s", "while loading %s"),
                          &match)) {
        log_add_detail(log->report, "expression", match.text[0]);
        log->is_julia = true;
        return true;
    }
    if (pattern_match(line, closing, NULL)) {
        log->has_ended = log->is_julia = true;
        if (!log->has_header)
            log->report->kind = KIND_CRASH;
        return true;
    }
    return read_frame(log, line) || (!log->has_header && read_task_line(log, line));
}

/* Reads the frames that stand directly before a line at which a stack without a header ends. */
static void read_frames_before(struct julia_log *log, struct log_reader *reader)
{
    size_t distance = 0;
    for (const struct log_line *line; (line = log_before(reader, distance + 1)); distance++)
        if (!julia_is_frame(line->text) &&
            !slice_starts_with_any(line->text, WORDS("(sticky: ", "---- ")))
            break;
    for (; distance > 0; distance--) {
        const struct log_line *line = log_before(reader, distance);
        if (read_line(log, line->text))
            log_keep(reader, line);
    }
}

/* The runtime and its libraries say why they abort, or trap, on the line before the header. */
static void read_last_words(struct report *report, struct log_reader *reader)
{
    const struct log_line *line = log_before(reader, 1);
    if (line && string_is_any(report->signal.name, "SIGABRT", "SIGILL", "SIGTRAP") &&
        slice_contains_any(line->text, WORDS("Unreachable reached", "rror", "ERROR", "ssertion",
                                             "fatal", "FATAL", "orrupt", "failed")))
        report_add_message(report, MESSAGE_FATAL, line->text);
    /* The collector lists its queue in between. */
    for (size_t distance = 2;
         string_equals(report->signal.name, "SIGABRT") && (line = log_before(reader, distance));
         distance++)
        if (slice_starts_with(line->text, "GC error (probable corruption)"))
            report_add_message(report, MESSAGE_FATAL, line->text);
}

static bool is_idle(const struct thread *thread)
{
    for (size_t i = 0; i < MIN(thread->frames.count, WAITING_DEPTH); i++)
        if (frame_is_waiting(&thread->frames.items[i]) ||
            string_ends_with(thread->frames.items[i].function, "jl_task_get_next"))
            return true;
    return false;
}

/* A signal from outside prints every thread, the main one last. Blame the last that was busy. */
static void mark_failing(struct julia_log *log)
{
    struct report *report = log->report;
    if (report->threads.count == 0 && log->first.found_by)
        log_add_frame(report, log_add_thread(report), log->first);
    struct thread *failing = vector_last(&report->threads);
    vector_for_each (thread, &report->threads) {
        thread->task = false;
        if (!is_idle(thread))
            failing = thread;
    }
    if (!failing)
        return;
    failing->failing = true;
    failing->frames.items[0].interrupted = log->has_header;
    if (log->pc.known)
        failing->frames.items[0].address = log->pc;
}

/* Whoever asks for a dump reads every frame, and these two look as if decoding had failed. */
static void explain_adapters(struct report *report)
{
    vector_for_each (thread, &report->threads) {
        vector_for_each (frame, &thread->frames) {
            if (string_starts_with(frame->symbol ?: frame->function, "jfptr_"))
                report_add_note(
                    report,
                    "A `jfptr_NAME_N` frame is Julia's adapter in a system or package image, which "
                    "unpacks the arguments of a dynamic call to NAME. It has no source line.");
            else if (!frame->function && !frame->symbol && !frame->module && frame->address.known)
                report_add_note(report,
                                "An `unknown function (ip: …)` is code without a symbol. Below a "
                                "Julia frame it is most likely that function's `jfptr_` adapter, "
                                "compiled at run time, so no call of yours is missing.");
        }
    }
}

static bool parse(struct log_reader *reader, const struct log_line *opening, struct report *report)
{
    struct julia_log log = {.report = report};
    log.has_header = read_header(&log, opening->text);
    if (log.has_header) {
        read_last_words(report, reader);
    } else {
        report->kind = KIND_DUMP;
        if (!pattern_match(opening->text, task_dump_header, NULL))
            read_frames_before(&log, reader);
        read_line(&log, opening->text);
    }

    const struct log_line *line;
    while (!log.has_ended && (line = log_next(reader))) {
        if (line->opens &&
            (find_signal_header(line->text) || pattern_find(line->text, windows_header, NULL)))
            break;
        if (read_line(&log, line->text))
            log_keep(reader, line);
    }

    report_add_runtime(report, "julia", SLICE(""));
    if (report->kind == KIND_CRASH && !log.is_task_dump)
        mark_failing(&log);
    if (report->kind == KIND_DUMP)
        explain_adapters(report);
    if (log.has_header)
        return log.is_julia || report->threads.count > 0 ||
               !pattern_match(opening->text, "signal %d:", NULL);
    return report->threads.count > 1 ||
           (report->threads.count == 1 && report->threads.items[0].frames.count > 1);
}

/* Tasks' stacks run together where a logger dropped their last newline, as prose does with them. */
static size_t first_line_length(struct slice text)
{
    struct match match;
    if (!pattern_match_any(text, WORDS("%w at %s.c:%d%w", "%w at %s.jl:%d%w"), &match) ||
        (!char_is_word(match.text[3].data[0]) && match.text[3].data[0] != '#'))
        return text.size;
    return (size_t)(match.text[3].data - text.data);
}

const struct log_format julia_format = {
    .name = "julia",
    .markers = WORDS("signal (", "] signal ", "signal 15: ", "signal 3: ", "signal 2: ",
                     "Exception: EXCEPTION_", " live tasks", " (Pool: ", "start_task at "),
    .opens = opens,
    .parse = parse,
    .patience = 12,
    .first_line_length = first_line_length,
};
