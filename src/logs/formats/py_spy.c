/* The output of `py-spy dump`, with or without --native and --locals. */
#include "logs/format.h"
#include "logs/parse/facts.h"
#include "logs/parse/native_frame.h"
#include "logs/parse/pattern.h"
#include "logs/parse/stack.h"

enum { INTRODUCTION_LINES = 3 };

static const char *const thread_headers[] = {
    "Thread 0x%x (idle%s",
    "Thread 0x%x (active%s",
    "Thread %d (idle%s",
    "Thread %d (active%s",
    NULL,
};

static const char *opens(struct slice line)
{
    return pattern_locate(line, thread_headers);
}

static void read_introduction(struct log_reader *reader, struct report *report)
{
    const struct log_line *line;
    for (size_t distance = 1;
         distance <= INTRODUCTION_LINES && (line = log_before(reader, distance)); distance++) {
        struct match match;
        if (pattern_match(line->text, "Python v%w (%S)", &match)) {
            report_add_runtime(report, "cpython", match.text[0]);
            report->process.executable = report_text(report, match.text[1]);
        } else if (!report->process.pid && pattern_find(line->text, "Process %d: %s", &match)) {
            report->process.pid = (int64_t)match.number[0];
            log_add_words(report, &report->process.command, match.text[1]);
        } else {
            continue;
        }
        log_keep(reader, line);
    }
    report_add_runtime(report, "cpython", SLICE(""));
}

/* Thread 2428 (active+gil): "sorter" */
static void add_thread(struct report *report, struct slice line, int64_t id)
{
    struct thread *thread = log_add_thread(report);
    struct match match;
    thread->id = id;
    thread->state = report_text(report, slice_before(slice_after(line, "("), ")"));
    thread->activity =
        string_starts_with(thread->state, "idle") ? ACTIVITY_WAITING : ACTIVITY_RUNNING;
    if (pattern_find(line, "): \"%S\"", &match))
        thread->name = report_text(report, match.text[0]);
    if (string_contains(thread->state, "gil"))
        vector_append(&report->arena, &thread->holds,
                      lock_new(&report->arena, WAIT_INTERPRETER, "GIL", 0));
}

/* "join (threading.py:1112)"; with --native also "sem_wait (libc.so.6)" and "0x7f31c2a0 (libz.so)".
 */
static bool read_frame(struct report *report, struct thread *thread, struct slice line)
{
    struct match match, address;
    if (!pattern_match(line, "%S (%S)%$", &match) || pattern_match(line, "%w: ", NULL))
        return false;
    struct slice name = match.text[0], place = match.text[1];
    struct frame frame = {0};
    if (!native_frame_set_place(report, &frame, place)) {
        if (slice_contains(place, " ") ||
            (slice_contains(name, " ") && !slice_contains_any(name, WORDS("<", "::", "("))))
            return false;
        *(slice_ends_with(place, ".py") ? &frame.file : &frame.module) =
            slice_is(place, "?") ? NULL : report_text(report, place);
    }
    if (string_contains_any(frame.file, ".py", "<")) {
        frame.function = report_text(report, name);
        frame.language = LANGUAGE_PYTHON;
    } else if (pattern_match(name, "0x%x%$", &address)) {
        frame.address = KNOWN(address.number[0]);
    } else {
        native_frame_set_symbol(report, &frame, name);
        /* A script need not have an extension, but a native source file does. */
        if (frame.file && !string_contains(path_basename(frame.file), "."))
            frame.language = LANGUAGE_PYTHON;
    }
    log_add_frame(report, thread, frame);
    return true;
}

static bool parse(struct log_reader *reader, const struct log_line *opening, struct report *report)
{
    report->kind = KIND_DUMP;
    read_introduction(reader, report);
    bool has_frames = false;
    for (const struct log_line *line = opening; line; line = log_next(reader)) {
        struct match match;
        if (pattern_match(line->text, "Process %d: ", NULL))
            break;
        if (pattern_match_any(line->text, thread_headers, &match)) {
            if (report->threads.count > 0 &&
                report->threads.items[0].id == (int64_t)match.number[0])
                break;
            add_thread(report, line->text, (int64_t)match.number[0]);
        } else if (report->threads.count > 0 &&
                   read_frame(report, vector_last(&report->threads), line->text)) {
            has_frames = true;
        } else if (!pattern_match_any(line->text, WORDS("Arguments:%$", "Locals:%$"), NULL) &&
                   !(line->indented && pattern_match(line->text, "%w: ", NULL))) {
            continue;
        }
        log_keep(reader, line);
    }
    return has_frames;
}

const struct log_format py_spy_format = {
    .name = "py-spy",
    .markers = WORDS(" (idle)", " (idle+", " (active)", " (active+"),
    .opens = opens,
    .parse = parse,
    .from_outside = true,
    .patience = 12,
};
