#include "logs/formats/hotspot/hs_err.h"

#include "logs/format.h"
#include "logs/parse/pattern.h"
#include "logs/parse/stack.h"

/* The body has long tables of no interest, such as /proc/cpuinfo for each of 512 cores. */
enum { UNKNOWN_BODY_LINE_LIMIT = 20000 };

static const char *const banners[] = {
    "A fatal error has been detected by the Java",
    "An unexpected error has been detected by %w %w",
    "There is insufficient memory for the Java",
    NULL,
};

static const char *const errors[] = {
    "SIG%w (0x%x) at pc=0x%x, pid=",        "SIG%w (0x%x) at pc=0x%x (sent",
    "EXCEPTION_%w (0x%x) at pc=0x%x, pid=", "Internal Error (%w), pid=",
    "Out of Memory Error (%w), pid=",       NULL,
};

/* An excerpt may start at any of these. */
static const char *const later_parts[] = {
    "Problematic frame:%$",
    "Problematic frame: # ",
    "Current thread (0x%x): ",
    "Native frames: (J=",
    NULL,
};

static const char *opens(struct slice line)
{
    const char *start = pattern_locate(line, banners) ?: pattern_locate(line, errors);
    if (!start)
        start = pattern_locate(line, later_parts);
    if (!start)
        return NULL;
    struct slice before = slice_trim_end(slice_between(line.data, start));
    return slice_ends_with(before, "#") ? before.data + before.size - 1 : start;
}

/* Whether a line that could open a log of its own comes too late to be part of this one. */
static bool starts_next_log(const struct hs_err *log, struct slice line)
{
    const struct thread *thread = hs_err_thread(log);
    bool has_frame = log->problematic.found_by || log->has_native_frames;
    if (pattern_locate(line, banners))
        return log->has_error || has_frame || log->report->messages.count > 0;
    if (pattern_locate(line, errors))
        return log->has_error || has_frame;
    if (slice_contains(line, "Problematic frame:"))
        return has_frame;
    return slice_contains(line, "Current thread") ? thread->handle != NULL : log->has_native_frames;
}

static bool is_section_title(struct slice line)
{
    return slice_starts_with(line, "-") &&
           slice_contains_any(
               line, WORDS("S U M M A R Y", "T H R E A D", "P R O C E S S", "S Y S T E M"));
}

static bool read_line(struct hs_err *log, struct slice line)
{
    /* A second fault, inside the reporter, cost the log one of its parts and no more. */
    struct match match;
    if (pattern_find(line, "[error occurred during error reporting (%s)", &match)) {
        if (slice_contains_any(match.text[0],
                               WORDS("native stack", "Java stack", "problematic frame")))
            report_add_note(
                log->report,
                "The JVM faulted again while it printed the stack, so frames may be missing.");
        return true;
    }
    return hs_err_read_header(log, line) || hs_err_read_threads(log, line) ||
           hs_err_read_fault(log, line) || hs_err_read_process(log, line);
}

static void read_lines(struct hs_err *log, struct log_reader *reader,
                       const struct log_line *opening)
{
    bool in_body = false, has_last_part = false;
    size_t unknown = 0;
    for (const struct log_line *line = opening; line; line = log_next(reader)) {
        const char *opened = line != opening && line->opens ? line->opens->name : NULL;
        if (string_equals(opened, "hotspot") && starts_next_log(log, line->text))
            break;
        in_body |= is_section_title(line->text);
        has_last_part |= slice_starts_with(line->text, "vm_info:");

        /* The body's many addresses in brackets can look like the frames of a backtrace. */
        bool is_foreign = opened && !string_equals(opened, "backtrace");
        if (read_line(log, line->text))
            unknown = 0;
        else if (!in_body || has_last_part || is_foreign || ++unknown > UNKNOWN_BODY_LINE_LIMIT)
            continue;
        log_keep(reader, line);
        if (has_last_part && slice_starts_with_any(line->text, WORDS("END.", "elapsed time:")))
            break;
    }
    log->report->source.truncated = in_body && !has_last_part;
}

static bool parse(struct log_reader *reader, const struct log_line *opening, struct report *report)
{
    struct hs_err log = {.report = report};
    /* Prose and titles quote the banner too, but not as the JVM prints it. */
    bool has_banner = pattern_match(opening->text, "# %s Environment:%$", NULL) ||
                      pattern_match(opening->text, "# %s to continue.%$", NULL);
    log_add_thread(report)->failing = true;
    read_lines(&log, reader, opening);

    hs_err_finish_fault(&log);
    hs_err_finish_threads(&log);
    report_add_runtime(report, "hotspot", SLICE(""));
    hs_err_finish_process(&log);
    hs_err_find_jump_origin(&log);

    const struct thread *thread = hs_err_thread(&log);
    bool has_thread = thread->frames.count > 0 || thread->handle || thread->registers.count > 0;
    if (!has_thread)
        vector_remove(&report->threads, 0, 1);
    return has_banner || log.has_error || has_thread || report->messages.count > 0;
}

/* A paste can join the lines of the header into one. */
static size_t first_line_length(struct slice text)
{
    return slice_starts_with(text, "#") ? pattern_split(text, WORDS(" # ", " #%$")) : text.size;
}

/* The console's copy of the header is often followed by the file, or by a part of it. */
static bool continues(const struct report *earlier, const struct report *later)
{
    const struct thread *first = report_failing_thread(earlier),
                        *second = report_failing_thread(later);
    if ((first && first->handle) || !second || (later->process.pid && !second->handle))
        return false;
    if (!earlier->process.pid || !later->process.pid)
        return !later->process.pid || earlier->kind == later->kind;
    return earlier->process.pid == later->process.pid &&
           (!first || thread_program_counter(first).value == thread_program_counter(second).value);
}

const struct log_format hotspot_format = {
    .name = "hotspot",
    .markers = WORDS("error has been detected by", "insufficient memory for the Java", ") at pc=0x",
                     "Internal Error (", "Out of Memory Error (",
                     "Problematic frame:", "Current thread (0x", "Native frames: ("),
    .opens = opens,
    .parse = parse,
    .patience = 60,
    .first_line_length = first_line_length,
    .continues = continues,
};
