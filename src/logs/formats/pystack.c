/* The output of `pystack remote` and `pystack core`, which list the innermost frame last. */
#include "logs/format.h"
#include "logs/parse/native_frame.h"
#include "logs/parse/pattern.h"
#include "logs/parse/signals.h"
#include "logs/parse/stack.h"
#include "names/roles.h"

enum { INTRODUCTION_LINES = 10 };

static const char *const thread_header = "Traceback for thread %d %s(most recent call last):";

static const char *opens(struct slice line)
{
    return pattern_locate(line, WORDS(thread_header));
}

/* Only a core has this. */
static void read_introduction(struct log_reader *reader, struct report *report)
{
    const struct log_line *line;
    for (size_t distance = 1;
         distance <= INTRODUCTION_LINES && (line = log_before(reader, distance)); distance++) {
        struct match match;
        if (pattern_match(line->text, "pid: %d ppid: %d", &match)) {
            report->process.pid = (int64_t)match.number[0];
            report->process.parent_pid = (int64_t)match.number[1];
        } else if (pattern_match(line->text, "The process died due %s", &match)) {
            report->kind = KIND_CRASH;
            report->signal.name = slice_contains(line->text, "segmentation fault")
                                      ? "SIGSEGV"
                                      : log_signal_mentioned(match.text[0]);
            if (pattern_find(line->text, "accessing address: 0x%x", &match))
                report->signal.address = KNOWN(match.number[0]);
        } else {
            continue;
        }
        log_keep(reader, line);
    }
}

/* "2428 (python3) [Has the GIL,Garbage collecting]" */
static void add_thread(struct report *report, const struct match *header)
{
    struct thread *thread = log_add_thread(report);
    struct match match;
    struct lock gil = lock_new(&report->arena, WAIT_INTERPRETER, "GIL", 0);
    gil.id = "GIL";
    thread->id = (int64_t)header->number[0];
    if (pattern_match(header->text[1], "(%S) [", &match))
        thread->name = report_text(report, match.text[0]);
    if (pattern_match(header->text[1], "%S[%s]", &match))
        thread->state = report_text(report, match.text[1]);
    if (string_contains(thread->state, "Has the GIL"))
        vector_append(&report->arena, &thread->holds, gil);
    else if (string_contains(thread->state, "Waiting for the GIL"))
        thread->waits_for = gil;
}

/* (C) File "../sysdeps/unix/read.c", line 26, in __libc_read (inlined) (/lib/libc.so.6) */
static bool read_frame(struct report *report, struct thread *thread, struct slice line)
{
    struct match match, module;
    if (!pattern_match(line, "(%w) File \"%s\", line %d, in %s", &match))
        return false;
    struct slice name = match.text[3];
    struct frame frame = {
        .file = slice_is(match.text[1], "???") ? NULL : report_text(report, match.text[1]),
        .line = (int64_t)match.number[2]};
    if (slice_is(match.text[0], "Python")) {
        frame.language = LANGUAGE_PYTHON;
        frame.function = report_text(report, name);
    } else {
        if (pattern_match(name, "%S (%S)%$", &module) && !slice_is(module.text[1], "inlined")) {
            frame.module = report_text(report, module.text[1]);
            name = module.text[0];
        }
        frame.inlined = slice_drop_suffix(&name, " (inlined)");
        frame.language = language_of_file(frame.file);
        native_frame_set_symbol(report, &frame, name);
    }
    log_add_frame(report, thread, frame);
    return true;
}

/* Only native frames can show that. */
static bool is_waiting(const struct thread *thread)
{
    enum { DEEPEST_WAIT = 4 };
    for (size_t i = 0; i < MIN(thread->frames.count, DEEPEST_WAIT); i++)
        if (frame_is_waiting(&thread->frames.items[i]))
            return true;
    return false;
}

/* pystack does not say which thread of a core took the signal. */
static void find_failing_thread(struct report *report)
{
    struct thread *awake = NULL;
    size_t awake_count = 0;
    vector_for_each (thread, &report->threads) {
        thread_mark_handler(thread);
        const struct frame *top = thread->frames.items;
        if (report->threads.count == 1 ||
            (thread->frames.count > 0 && (top->handler || frame_is_abort_path(top)))) {
            thread->failing = true;
            return;
        }
        if (!is_waiting(thread)) {
            awake = thread;
            awake_count++;
        }
    }
    if (awake_count == 1)
        awake->failing = true;
    report_add_note(report, "The log does not say which thread took the signal%s.",
                    awake_count == 1 ? "; all but this one were waiting" : "");
}

static bool parse(struct log_reader *reader, const struct log_line *opening, struct report *report)
{
    report->kind = KIND_DUMP;
    read_introduction(reader, report);
    bool after_python = false;
    for (const struct log_line *line = opening; line; line = log_next(reader)) {
        struct match match;
        struct thread *thread = vector_last(&report->threads);
        bool may_be_source = EXCHANGE(after_python, false) && !line->opens;
        if (pattern_match(line->text, thread_header, &match)) {
            if (thread && report->threads.items[0].id == (int64_t)match.number[0])
                break;
            add_thread(report, &match);
        } else if (thread && read_frame(report, thread, line->text)) {
            after_python = slice_starts_with(line->text, "(Python)");
        } else if (!may_be_source && !(line->indented && pattern_match(line->text, "%w:", NULL))) {
            continue;
        }
        log_keep(reader, line);
    }
    vector_for_each (thread, &report->threads)
        log_reverse_frames(thread);
    if (report->kind == KIND_CRASH)
        find_failing_thread(report);
    report_add_runtime(report, "cpython", SLICE(""));
    return report->threads.count > 0;
}

const struct log_format pystack_format = {
    .name = "pystack",
    .markers = WORDS("Traceback for thread"),
    .opens = opens,
    .parse = parse,
    .from_outside = true,
    .innermost_last = true,
    .patience = 12,
};
