#include "logs/formats/backtrace/backtrace.h"

#include "base/clock.h"
#include "logs/formats/backtrace/frames.h"
#include "logs/formats/backtrace/headers.h"
#include "logs/parse/facts.h"
#include "logs/parse/native_frame.h"
#include "logs/parse/pattern.h"
#include "logs/parse/signals.h"
#include "logs/parse/stack.h"

enum {
    HEADER_PATIENCE = 24, /* UCX lists source code between its header and its frames */
    FRAME_PATIENCE = 3,
    FEWEST_BARE_FRAMES = 2,
    REPEAT_WITHIN_MS = 2 * SECOND_MS,
};

static const char *const closing_lines[] = {
    "*** End of error message ***",
    "=================================",
    "@ ... and at least",
    "===================",
    "@ 0x0 (unknown)",
    "@ (nil) (unknown)",
    NULL,
};

static const char *opens(struct slice line)
{
    return trace_header_locate(line) ?: trace_frame_locate(line);
}

static bool stack_is_complete(const struct thread *thread)
{
    const struct frame *last = vector_last(&thread->frames);
    if (string_is_any(last->function, "_start", "clone", "__clone", "clone3", "thread_start"))
        return true;
    return thread->frames.count > 1 && string_equals(last[-1].function, "__libc_start_main");
}

static bool frames_are_alike(const struct frame *a, const struct frame *b)
{
    return string_equals(a->module, b->module) && string_equals(a->function, b->function) &&
           a->module_offset.value == b->module_offset.value;
}

static bool starts_another_stack(const struct thread *thread, const struct trace_frame *next,
                                 struct number last_position, bool after_gap)
{
    if (thread->frames.count == 0)
        return false;
    if (next->position.known && last_position.known && next->position.value != last_position.value)
        return next->position.value < last_position.value;
    return stack_is_complete(thread) ||
           (after_gap && frames_are_alike(thread->frames.items, &next->frame));
}

/* folly puts the file and line on a line of their own. */
static bool read_place(struct report *report, struct thread *thread, struct slice text)
{
    struct frame *last = vector_last(&thread->frames);
    slice_skip(&text, "at ");
    return last && !last->file && !slice_contains(text, " ") && slice_contains(text, ".") &&
           native_frame_set_place(report, last, text);
}

void backtrace_read_frames(struct log_reader *reader, const struct log_line *line,
                           struct report *report, struct thread *thread, bool announced)
{
    struct number last_position = {0};
    for (unsigned gap = 0; line; line = log_next(reader)) {
        struct trace_frame next;
        if (thread->frames.count > 1 && slice_starts_with_any(line->text, closing_lines))
            break;
        if (trace_frame_read(report, line->text, announced, &next)) {
            if (starts_another_stack(thread, &next, last_position, gap > 0))
                break;
            last_position = next.position;
            log_add_frame(report, thread, next.frame);
        } else if (gap > 0 || !read_place(report, thread, line->text)) {
            if (++gap > FRAME_PATIENCE || line->text.data[0] == '=' ||
                log_signal_mentioned(slice_head(line->text, 200)))
                break;
            continue;
        }
        log_keep(reader, line);
        gap = 0;
    }
    log_unread(reader);
}

/* The first frames of a bare trace may be too plain to have opened it. Returns their number. */
static size_t read_earlier_frames(struct log_reader *reader, struct report *report,
                                  struct thread *thread)
{
    size_t count = 0;
    struct trace_frame read;
    for (const struct log_line *line; (line = log_before(reader, count + 1)) &&
                                      trace_frame_read(report, line->text, false, &read);)
        count++;
    for (size_t distance = count; distance > 0; distance--) {
        const struct log_line *line = log_before(reader, distance);
        trace_frame_read(report, line->text, false, &read);
        log_add_frame(report, thread, read.frame);
        log_keep(reader, line);
    }
    return count;
}

/* Returns the line of the first frame. glog and Abseil give the faulting frame apart, as "PC:". */
static const struct log_line *read_header(struct log_reader *reader, struct report *report,
                                          struct frame *faulting)
{
    for (const struct log_line *line; (line = log_next(reader));) {
        struct slice text = line->text;
        struct trace_frame read;
        if (slice_skip(&text, "PC: ") && trace_frame_read(report, text, true, &read))
            *faulting = read.frame;
        else if (trace_frame_read(report, text, true, &read))
            return slice_contains(text, " (") && line->opens &&
                           !string_equals(line->opens->name, "backtrace")
                       ? NULL
                       : line;
        else if (!trace_header_continue(report, text))
            continue;
        log_keep(reader, line);
    }
    return NULL;
}

static void read_trailer(struct log_reader *reader, struct report *report)
{
    const struct log_line *line = log_next(reader);
    if (line && (slice_starts_with_any(line->text, closing_lines) ||
                 (!report->signal.name && trace_trailer_read(report, line->text))))
        log_keep(reader, line);
}

/*
 * These stacks have no modules, so the trampoline is the unnamed frame after the handler's. The
 * faulting frame follows it, unless the unwinder went by frame pointers and skipped that.
 */
static void mark_glog_handler(struct report *report, struct thread *thread, struct frame faulting)
{
    size_t next = 0;
    for (size_t i = 0; i < thread->frames.count; i++) {
        const struct frame *frame = &thread->frames.items[i];
        if (faulting.address.value && frame->address.value == faulting.address.value) {
            if (i > 0)
                log_mark_handler_through(thread, i - 1);
            return;
        }
        if (string_contains(frame->function, "FailureSignalHandler"))
            next = i + 1;
    }
    if (next < thread->frames.count && (next > 0 || !thread->frames.items[0].function))
        thread->frames.items[next++].trampoline = true;
    if (faulting.address.value) {
        faulting.found_by = FOUND_BY_LOG;
        *vector_insert(&report->arena, &thread->frames, next) = faulting;
    }
    if (next > 0 && thread->frames.items[next - 1].trampoline)
        log_mark_handler_through(thread, next - 1);
}

/* "F0304 09:00:01.000001 812 blob.cpp:34] Check failed: ..." */
static void read_failed_check(struct log_reader *reader, struct report *report)
{
    const struct log_line *line;
    for (size_t distance = 1; distance <= FRAME_PATIENCE && (line = log_before(reader, distance));
         distance++) {
        struct match match;
        if (pattern_find(line->text, "F%d %d:%d:%d.%d %d %w] %s", &match)) {
            report_add_message(report, MESSAGE_FATAL, match.text[7]);
            log_add_detail(report, "check", match.text[6]);
            log_keep(reader, line);
            return;
        }
    }
}

static bool parse(struct log_reader *reader, const struct log_line *opening, struct report *report)
{
    struct thread *thread = log_add_thread(report);
    thread->failing = true;
    struct frame faulting = {0};
    bool announced = trace_header_read(report, opening);
    const struct log_line *line = announced ? read_header(reader, report, &faulting) : opening;
    if (!announced)
        trace_header_read_home_made(reader, report, read_earlier_frames(reader, report, thread));
    backtrace_read_frames(reader, line, report, thread, announced);
    read_trailer(reader, report);

    const char *handler = pairs_get(&report->details, HANDLER_DETAIL);
    if (string_equals(handler, "glog check"))
        read_failed_check(reader, report);
    else if (string_is_any(handler, "glog", "Abseil"))
        mark_glog_handler(report, thread, faulting);
    else
        log_mark_handler(thread);

    if (announced)
        return thread->frames.count > 0 || report->signal.name || report->messages.count > 0;
    vector_for_each (frame, &thread->frames)
        if (frame->function || frame->module_offset.known || string_contains(frame->module, "/"))
            return thread->frames.count >= FEWEST_BARE_FRAMES || report->signal.name;
    return false;
}

static bool are_simultaneous(const struct report *earlier, const struct report *later)
{
    int64_t first, second;
    return earlier->time && later->time && clock_parse(earlier->time, &first) &&
           clock_parse(later->time, &second) && second >= first &&
           second - first <= REPEAT_WITHIN_MS;
}

static uint64_t top_address(const struct report *report)
{
    const struct thread *thread = report_failing_thread(report);
    const struct frame *top = thread ? thread_top_frame(thread) : NULL;
    return top ? top->address.value : 0;
}

/* One handler may pass the signal on to another, and Ray logs Abseil's trace a second time. */
static bool backtrace_continues(const struct report *earlier, const struct report *later)
{
    const char *first = pairs_get(&earlier->details, HANDLER_DETAIL);
    const char *second = pairs_get(&later->details, HANDLER_DETAIL);
    if (earlier->process.pid && later->process.pid)
        return earlier->process.pid == later->process.pid && !string_equals(first, second);
    if (string_equals(first, "Abseil") && string_equals(second, "Abseil"))
        return are_simultaneous(earlier, later) && top_address(earlier) == top_address(later);
    return (string_equals(first, "glog check") || (!first && !earlier->signal.name)) && second &&
           string_equals(later->signal.name, "SIGABRT");
}

const struct log_format backtrace_format = {
    .name = "backtrace",
    .markers = WORDS(")[0x", ") [0x", "(unknown)", " google::", " 0x0000000", " 0x00007ff",
                     "*** Process received", "Caught signal ", "==== backtrace", "*** Aborted at",
                     "*** SIG", "*** Check failure", " received SIG", "PLEASE submit", " SEGV_"),
    .opens = opens,
    .parse = parse,
    .patience = HEADER_PATIENCE,
    .continues = backtrace_continues,
};
