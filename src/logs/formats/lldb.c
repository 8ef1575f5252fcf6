/* Transcripts of lldb: where the program stopped, and `bt` or `bt all`. */
#include "logs/format.h"

#include "logs/parse/native_frame.h"
#include "logs/parse/pattern.h"
#include "logs/parse/platform.h"
#include "logs/parse/signals.h"
#include "logs/parse/stack.h"
#include "names/roles.h"

enum { MOST_REGISTERS = 64, MOST_THREADS_SEARCHED = 4096 };

struct transcript {
    struct report *report;
    size_t current;      /* the index of the thread whose frames come next */
    uint64_t next_level; /* of its stack */
    bool has_stack;      /* more than the one frame that a stop shows */
};

/* What macOS raises, as the signal that it would become. */
static const struct {
    const char *exception, *signal;
} exceptions[] = {
    {"EXC_BAD_ACCESS", "SIGSEGV"}, {"EXC_BAD_INSTRUCTION", "SIGILL"}, {"EXC_ARITHMETIC", "SIGFPE"},
    {"EXC_BREAKPOINT", "SIGTRAP"}, {"hit program assert", "SIGABRT"},
};

static const char *opens(struct slice line)
{
    return pattern_locate(line, WORDS("* thread #%d%sstop reason = ", "thread #%d%sstop reason = ",
                                      "* thread #%d, ", "* frame #0: ", "frame #0: 0x%x %s`"));
}

static const char *fatal_signal(struct report *report, struct slice reason)
{
    array_for_each (row, exceptions) {
        if (slice_starts_with(reason, row->exception)) {
            report->process.os = row->exception[0] == 'E' ? "macos" : report->process.os;
            return row->signal;
        }
    }
    struct match match;
    if (pattern_match(reason, "Exception 0x%x", &match))
        return log_windows_exception_name(match.number[0]);
    const char *signal = log_signal_mentioned(slice_before(reason, ":"));
    return log_signal_is_crash(signal) ? signal : NULL;
}

/* "signal SIGSEGV: invalid address (fault address: 0x8)", "EXC_BAD_ACCESS (code=1, address=0x8)" */
static void read_stop_reason(struct report *report, struct thread *thread, struct slice reason)
{
    struct signal *signal = &report->signal;
    struct match match;
    if (signal->name || !(signal->name = fatal_signal(report, reason)))
        return;
    thread->failing = true;
    signal->code = slice_contains(reason, "EXC_I386_GPFLT") ? "EXC_I386_GPFLT"
                                                            : log_signal_code_described(reason);
    if (string_is_any(signal->name, "SIGSEGV", "SIGBUS") &&
        pattern_find_any(reason, WORDS("address: 0x%x)", "address=0x%x)"), &match))
        signal->address = KNOWN(match.number[0]);
}

static struct thread *select_thread(struct transcript *transcript, struct slice number)
{
    struct report *report = transcript->report;
    transcript->next_level = 0;
    for (size_t i = 0; i < MIN(report->threads.count, MOST_THREADS_SEARCHED); i++) {
        if (slice_is(number, report->threads.items[i].handle ?: "")) {
            transcript->current = i;
            return &report->threads.items[i];
        }
    }
    struct thread *thread = log_add_thread(report);
    thread->handle = report_text(report, number);
    transcript->current = report->threads.count - 1;
    return thread;
}

/* "* thread #1, name = 'ledger', stop reason = ...", in old versions "thread #1: tid = 0x1c03, ..."
 */
static bool read_thread(struct transcript *transcript, struct slice line)
{
    struct report *report = transcript->report;
    struct match match;
    if (!pattern_match(line, "thread #%d", &match))
        return false;
    struct thread *thread = select_thread(transcript, match.text[0]);
    if (pattern_find_any(line, WORDS("tid = 0x%x", "tid = %d"), &match))
        thread->id = (int64_t)match.number[0];
    if (pattern_find_any(line, WORDS("name = '%s'", "queue = '%s'"), &match))
        thread->name = report_text(report, match.text[0]);
    if (slice_contains(line, "com.apple."))
        report->process.os = "macos";
    read_stop_reason(report, thread, slice_after(line, "stop reason = "));
    return true;
}

/* "ledger`follow(e=0x0) at ledger.c:14:39 [opt]"; an inlined function follows its caller's name. */
static void read_code(struct report *report, struct slice text, struct frame *frame)
{
    struct match match;
    struct slice module;
    if (!slice_take_until(&text, "`", &module))
        return;
    frame->module = report_text(report, module);
    while (slice_drop_suffix(&text, " [opt]") || slice_drop_suffix(&text, " [artificial]") ||
           (!frame->inlined && (frame->inlined = slice_drop_suffix(&text, " [inlined]"))))
        continue;
    if (pattern_match(text, "%S at %s", &match) && !slice_contains(match.text[1], ")") &&
        native_frame_set_place(report, frame, match.text[1]))
        text = match.text[0];
    frame->inlined |= slice_skip_past(&text, " [inlined] ");
    if (pattern_find(text, "(this=0x%x", &match) && match.number[0] == 0)
        pairs_set(&report->arena, &frame->arguments, SLICE("this"), SLICE("0x0"));

    /* The values of arguments are no part of the symbol. */
    if (pattern_find(text, "(%w=", &match))
        text = slice_between(text.data, match.start);
    slice_skip(&text, "::");
    if (!slice_starts_with(text, "___lldb_unnamed_symbol"))
        native_frame_set_symbol(report, frame, text);
}

/* The stop shows the first frame, `bt` shows it again, and `up` shows others out of turn. */
static bool read_frame(struct transcript *transcript, struct slice line)
{
    struct report *report = transcript->report;
    struct match match, address;
    if (!pattern_match(line, "frame #%d: %s", &match))
        return false;
    struct thread *thread = report->threads.count > 0 ? &report->threads.items[transcript->current]
                                                      : select_thread(transcript, SLICE(""));
    uint64_t level = match.number[0];
    bool is_new = level >= thread->frames.count && level >= transcript->next_level &&
                  (transcript->next_level > 0 || level == thread->frames.count);
    transcript->next_level = MAX(transcript->next_level, level + 1);
    if (!is_new)
        return true;

    struct frame frame = {0};
    struct slice text = match.text[1];
    if (pattern_match(text, "0x%x%_", &address)) {
        frame.address = KNOWN(address.number[0]);
        text = address.rest;
    }
    read_code(report, text, &frame);
    log_add_frame(report, thread, frame);
    transcript->has_stack |= level > 0;
    return true;
}

/* Lines that say what was being debugged. They come before the incident opens. */
static void read_introduction(struct log_reader *reader, struct report *report)
{
    const struct log_line *line;
    for (size_t distance = 1; (line = log_before(reader, distance)); distance++) {
        struct match match;
        if (pattern_match_any(line->text, WORDS("Process %d stopped", "Process %d launched"),
                              &match))
            report->process.pid = report->process.pid ?: (int64_t)match.number[0];
        if (!report->process.executable &&
            pattern_match(line->text, "Current executable set to '%S' (%w)", &match)) {
            report->process.executable = report_text(report, match.text[0]);
            platform_read(report, match.text[1]);
        }
    }
}

static bool read_register(struct transcript *transcript, struct slice line)
{
    struct report *report = transcript->report;
    struct thread *thread = report_failing_thread(report);
    struct match match;
    if (!thread || !pattern_match(line, "%w = 0x%x", &match) ||
        match.text[0].size > strlen("rflags"))
        return false;
    if (thread->registers.count < MOST_REGISTERS)
        thread_set_register(&report->arena, thread, match.text[0], match.number[1]);
    return true;
}

/* A paste may begin below the line with the reason for the stop. */
static struct thread *find_aborting_thread(struct report *report)
{
    vector_for_each (thread, &report->threads) {
        vector_for_each (frame, &thread->frames) {
            if (string_equals(frame->function, "abort") && frame_is_system(frame)) {
                report->signal.name = "SIGABRT";
                thread->failing = true;
                return thread;
            }
        }
    }
    return NULL;
}

static bool parse(struct log_reader *reader, const struct log_line *opening, struct report *report)
{
    struct transcript transcript = {.report = report};
    read_introduction(reader, report);
    for (const struct log_line *line = opening; line; line = log_next(reader)) {
        struct slice text = line->text;
        slice_skip(&text, "* ");
        if (pattern_match(text, "Process %d %w", NULL) && !slice_contains(text, " launched"))
            break;
        if (read_thread(&transcript, text) || read_frame(&transcript, text) ||
            read_register(&transcript, text) ||
            pattern_match_any(text, WORDS("(lldb)", "-> ", "0x%x <+", "Target %d: "), NULL))
            log_keep(reader, line);
    }
    struct thread *failing = report_failing_thread(report);
    failing = failing ?: find_aborting_thread(report);
    if (failing)
        thread_mark_handler(failing);
    else
        report->kind = KIND_DUMP;
    return failing || transcript.has_stack;
}

/* A listing of source, or a script's output, may stand between the stop and its `bt`. */
static bool continues(const struct report *earlier, const struct report *later)
{
    const struct thread *stop = report_failing_thread(earlier),
                        *listed = report_failing_thread(later);
    return stop && listed && stop->frames.count == 1 && listed->frames.count > 1 &&
           stop->frames.items[0].address.value == listed->frames.items[0].address.value;
}

const struct log_format lldb_format = {
    .name = "lldb",
    .markers = WORDS("stop reason = ", "* thread #", "frame #0: "),
    .opens = opens,
    .parse = parse,
    .from_outside = true,
    .patience = 24,
    .continues = continues,
};
