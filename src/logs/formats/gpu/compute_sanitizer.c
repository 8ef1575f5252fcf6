/*
 * NVIDIA's compute-sanitizer, and cuda-memcheck before it. It reports one fault once for each GPU
 * thread that hit it, and then each call on the host that failed because of it.
 */
#include "logs/format.h"
#include "logs/formats/checkers/finding.h"
#include "logs/parse/facts.h"
#include "logs/parse/native_frame.h"
#include "logs/parse/pattern.h"
#include "logs/parse/registers.h"
#include "logs/parse/stack.h"

struct gpu_report {
    struct report *report;
    struct thread device, host;
    struct frame *last; /* whose module may follow on a line of its own */
    bool repeating;     /* the first error is over */
};

static const char *const errors[] = {
    "Invalid __%w %w of size %d",
    "Uninitialized __%w memory read of size %d",
    "Out-of-range shared or local address",
    "Misaligned shared or local address",
    "Illegal instruction%$",
    "Stack overflow%$",
    "Barrier error detected",
    "Error: Race reported between ",
    NULL,
};

static const char *opens(struct slice line)
{
    struct match match;
    return pattern_find(line, "======== ", &match) && pattern_match_any(match.rest, errors, NULL)
               ? match.rest.data
               : NULL;
}

static struct slice without_rule(struct slice line)
{
    while (slice_skip(&line, "="))
        continue;
    return slice_trim(line);
}

/*
 * "blur(float *)+0x1b0 in blur.cu:19"; up to CUDA 12.2 "0x1b0 in /src/blur.cu:19:blur(float *)". A
 * host frame is alike, and may end in "[0x9a31] in darkroom".
 */
static struct frame read_code(struct report *report, struct slice text)
{
    struct frame frame = {0};
    struct match match;
    bool has_drive = slice_starts_with(slice_from(text, 1), ":\\");
    if (native_frame_read(report, text, &frame) &&
        (has_drive || string_starts_with_any(frame.module, "/", "./")) &&
        !slice_contains(slice_before(slice_from(text, strlen("C:")), " "), ":"))
        return frame;
    frame = (struct frame){0};
    if (pattern_match(text, "%S[0x%x]%_%s", &match)) {
        frame.module_offset = KNOWN(match.number[1]);
        frame.module = report_text(report, slice_after(match.text[2], "in "));
        text = slice_trim(match.text[0]);
    }
    if (pattern_match(text, "0x%x in %s", &match))
        text = match.text[1];
    if (pattern_match(text, "%s:%d:%s", &match) && slice_contains(match.text[0], ".") &&
        !slice_contains(match.text[0], "(")) {
        native_frame_set_place(report, &frame, slice_between(text.data, match.text[2].data - 1));
        text = match.text[2];
    } else if (pattern_match(text, "%S in %s", &match) &&
               native_frame_set_place(report, &frame, match.text[1])) {
        text = match.text[0];
    }
    native_frame_set_symbol(report, &frame, text);
    return frame;
}

static void add_frame(struct gpu_report *log, struct thread *stack, struct slice text)
{
    log->last = log_add_frame(log->report, stack, read_code(log->report, slice_trim(text)));
}

static void read_first_error(struct gpu_report *log, struct slice line)
{
    struct report *report = log->report;
    struct match match;
    if (pattern_match(line, "Invalid %w %w of size %d", &match)) {
        report->fault.access = log_access_named(match.text[1]);
        report->fault.size = (int64_t)match.number[2];
    }
    if (pattern_match(line, "Error: Race reported between %w access at %s", &match))
        add_frame(log, &log->device, match.text[1]);
    else if (slice_skip(&line, "at ") || slice_skip(&line, "Device Frame:"))
        add_frame(log, &log->device, line);
    else if (slice_skip(&line, "Host Frame:"))
        add_frame(log, &log->host, line);
    else if (log->last && slice_skip(&line, "in "))
        log->last->module = report_text(report, line);
    else if (pattern_match_any(line, WORDS("Address 0x%x is", "Access %w 0x%x is", "and is "),
                               NULL))
        log_add_message(report, MESSAGE_FATAL, line);
    if (pattern_match_any(line, WORDS("Address 0x%x is", "Access at 0x%x is", "Access to 0x%x is"),
                          &match))
        report->fault.address = KNOWN(match.number[0]);
}

static bool parse(struct log_reader *reader, const struct log_line *opening, struct report *report)
{
    struct gpu_report log = {.report = report};
    report->kind = KIND_EXCEPTION;
    report->defect = (struct defect){.checker = "compute-sanitizer"};
    log_add_message(report, MESSAGE_FATAL, opening->text);
    for (const struct log_line *line = opening; line; line = log_next(reader)) {
        struct slice text = without_rule(line->text);
        if (line != opening && !slice_contains(line->prefix, "====") &&
            text.size == line->text.size)
            continue;
        log.repeating |= line != opening && (pattern_match_any(text, errors, NULL) ||
                                             slice_starts_with(text, "Program hit"));
        if (!log.repeating)
            read_first_error(&log, text);
        log_keep(reader, line);
        if (slice_contains(text, " SUMMARY: "))
            break;
    }
    *log_add_thread(report) = (struct thread){
        .name = "GPU kernel", .on_gpu = true, .failing = true, .frames = log.device.frames};
    if (log.host.frames.count > 0)
        *log_add_thread(report) = (struct thread){.name = "host", .frames = log.host.frames};
    report_add_runtime(report, "cuda", SLICE(""));
    return true;
}

const struct log_format compute_sanitizer_format = {
    .name = "cuda",
    .markers = WORDS("Invalid __", "Uninitialized __", "or local address", "= Illegal instruction",
                     "= Stack overflow", "Barrier error", "Race reported"),
    .opens = opens,
    .parse = parse,
    .patience = 10,
    .continues = findings_share_place,
};
