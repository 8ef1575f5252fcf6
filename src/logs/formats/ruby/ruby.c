/* The [BUG] report of CRuby, from 1.9 to 4.0. */
#include "logs/format.h"
#include "logs/formats/ruby/stack.h"
#include "logs/parse/facts.h"
#include "logs/parse/memory_map.h"
#include "logs/parse/native_frame.h"
#include "logs/parse/pattern.h"
#include "logs/parse/platform.h"
#include "logs/parse/registers.h"
#include "logs/parse/signals.h"
#include "logs/parse/stack.h"

/* Some versions print fewer, so a shorter address counts as whole once the report goes on. */
enum { ADDRESS_DIGITS = 16 };

struct ruby_log {
    struct report *report;
    struct thread *thread;
    struct ruby_stack stack;
    struct memory_map map;
    struct frame place;    /* that the header names, */
    struct number address; /* and its fault address */
    enum { RUBY_HEADER, RUBY_STACKS, RUBY_C_STACK, RUBY_RUNTIME } part;
    bool has_ended;
};

static const char *const first_sections[] = {
    "-- Control frame information --",
    "-- C level backtrace information --",
    NULL,
};

static const char *opens(struct slice line)
{
    size_t tag = slice_find(line, "[BUG] ");
    if (tag == SLICE_NOT_FOUND)
        return pattern_locate(line, first_sections);

    /* "app.rb:7: [BUG]" or "app.rb: [BUG]"; a logger's prefix can end in a colon as well. */
    struct slice place = slice_head(line, tag);
    if (slice_drop_suffix(&place, ": ")) {
        place = slice_from(place, slice_find_last(place, " ") + 1);
        struct match match;
        bool has_line = pattern_match(place, "%S:%d%$", &match) &&
                        !char_is_digit(slice_at(match.text[0], match.text[0].size - 1));
        if (has_line || slice_ends_with(place, ".rb")) {
            /* The file's name starts after any prefix that is not set off by a space. */
            if (pattern_match_any(place, WORDS("%S>:%s:%d%$", "%S]%s:%d%$"), &match) &&
                match.text[1].size > 0)
                return match.text[1].data;
            return place.data;
        }
    }
    return line.data + tag;
}

static void read_header(struct ruby_log *log, struct slice line)
{
    struct report *report = log->report;
    struct match match;
    struct slice text = slice_after(line, "[BUG] ");
    if (pattern_match(line, "%S:%d: [BUG]", &match))
        log->place = (struct frame){.language = LANGUAGE_RUBY,
                                    .file = report_text(report, match.text[0]),
                                    .line = (int64_t)match.number[1]};

    bool is_signal = slice_starts_with_any(
        text, WORDS("Segmentation fault", "Bus Error", "Illegal instruction", "Aborted"));
    if (!is_signal) {
        report_add_message(report, MESSAGE_FATAL, slice_from(line, slice_find(line, "[BUG] ")));
        return;
    }
    report->signal.name = slice_starts_with(text, "Bus") ? "SIGBUS" : log_signal_mentioned(text);
    if (!slice_starts_with(text, "Aborted") && pattern_find(text, " at 0x%x", &match)) {
        log->address = KNOWN(match.number[0]);
        if (match.text[0].size == ADDRESS_DIGITS)
            report->signal.address = log->address;
    }
}

/* "ruby 2.4.1p111 (2017-03-22 revision 58053) [x86_64-darwin16]" */
static bool read_version(struct ruby_log *log, struct slice line)
{
    struct match match;
    if (log->part != RUBY_HEADER || !pattern_match(line, "ruby %w (%d-%s", &match))
        return false;
    report_add_runtime(log->report, "ruby", match.text[0]);
    log_add_detail(log->report, "Ruby", line);
    if (pattern_match(line, "%S[%s]", &match))
        platform_read(log->report, match.text[1]);
    return true;
}

/* A line without an address names the function that the one before it was inlined into. */
static bool read_c_frame(struct ruby_log *log, struct slice line)
{
    struct report *report = log->report;
    struct frame frame = {0}, *previous = vector_last(&log->thread->frames);
    struct match match;
    /* Ruby's DWARF reader complains without ending its line. */
    if (pattern_match(line, "unknown address_size:%d%s", &match))
        line = match.text[1];
    if (!native_frame_read_darwin(report, line, &frame) && !native_frame_read(report, line, &frame))
        return false;
    frame.inlined = false;
    if (!frame.address.known && previous && previous->address.known) {
        previous->inlined = true;
        frame.address = previous->address;
        frame.module_offset = previous->module_offset;
    }
    log_add_frame(report, log->thread, frame);
    return true;
}

static bool read_section_title(struct ruby_log *log, struct slice line)
{
    if (!pattern_match_any(
            line,
            WORDS("-- %s information%_-", "-- control frame -", "-- Machine register context"),
            NULL))
        return false;
    log->part = slice_contains(line, "C level")         ? RUBY_C_STACK
                : slice_contains(line, "Other runtime") ? RUBY_RUNTIME
                                                        : RUBY_STACKS;
    return true;
}

static bool read_runtime_line(struct ruby_log *log, struct slice line)
{
    struct match match;
    if (pattern_match(line, "* Loaded script: %s", &match)) {
        log_add_detail(log->report, "script", match.text[0]);
        return true;
    }
    return memory_map_read(&log->map, log->report, line) ||
           pattern_match_any(line, WORDS("* %s", "%d %w%$", "%d /%s", "%x-%x %w"), NULL);
}

static bool read_line(struct ruby_log *log, struct slice line)
{
    struct report *report = log->report;
    if (pattern_match(line, "%w received in %w handler", NULL) ||
        slice_starts_with(line, "Crashed while printing bug report")) {
        report_add_note(report, "Ruby faulted again while it wrote its report, which ends early.");
        report->source.truncated = true;
        return true;
    }
    if (read_version(log, line) || read_section_title(log, line))
        return true;
    if (log->part == RUBY_C_STACK && read_c_frame(log, line))
        return true;
    if (log->part == RUBY_RUNTIME && read_runtime_line(log, line))
        return true;
    if (log->part <= RUBY_STACKS && ruby_stack_read_control_frame(&log->stack, report, line))
        return true;
    /* 2.0 and 2.1 may leave out the title of the backtrace. */
    if (log->part <= RUBY_STACKS && (log->part == RUBY_STACKS || log->stack.control.count > 0) &&
        (ruby_stack_read_backtrace(&log->stack, report, line) ||
         log_read_registers(report, log->thread, line)))
        return true;
    log->has_ended = slice_starts_with(line, "For details: http");
    return log->has_ended ||
           slice_starts_with_any(
               line, WORDS("[NOTE]", "[IMPORTANT]", "You may have encountered a bug",
                           "Bug reports are welcome", "Total ractor", "Ruby thread count",
                           "See Crash Report", "Don't forget to include"));
}

static bool is_bug_reporter(const struct frame *frame)
{
    return string_starts_with_any(frame->function, "rb_print_backtrace", "rb_vm_bugreport",
                                  "report_bug", "rb_bug", "bug_report");
}

static void mark_handler(struct ruby_log *log)
{
    frame_list *frames = &log->thread->frames;
    if (log->report->signal.name) {
        log_mark_handler(log->thread);
        return;
    }
    for (size_t i = 0; i < frames->count; i++)
        if (is_bug_reporter(&frames->items[i]))
            for (size_t j = i + 1; j-- > 0 && !frames->items[j].handler;)
                frames->items[j].handler = true;
}

static void finish(struct ruby_log *log)
{
    struct report *report = log->report;
    struct thread *thread = log->thread;
    memory_map_finish(&log->map, report);
    mark_handler(log);
    ruby_stack_merge(&log->stack, report, thread);
    if (log->place.file && log->stack.control.count == 0 && log->stack.backtrace.frames.count == 0)
        log_add_frame(report, thread, log->place);
    thread->failing = true;
    log_describe_fault(report, thread, NULL);
}

/* A paste from a terminal has the command that ran the script, behind its prompt. */
static void find_command(struct report *report, struct log_reader *reader)
{
    const char *script = pairs_get(&report->details, "script");
    const struct log_line *line;
    for (size_t distance = 1; script && (line = log_before(reader, distance)); distance++) {
        struct slice command = slice_after(line->text, "$ ");
        while (slice_contains(slice_before(command, " "), "="))
            command = slice_after(command, " ");
        if (slice_contains(command, script)) {
            log_add_words(report, &report->process.command, command);
            return;
        }
    }
}

static bool starts_next_report(const struct ruby_log *log, struct slice line)
{
    return slice_contains(line, "[BUG] ") ||
           (log->part >= RUBY_C_STACK && pattern_locate(line, first_sections));
}

static bool parse(struct log_reader *reader, const struct log_line *opening, struct report *report)
{
    struct ruby_log log = {.report = report, .thread = log_add_thread(report)};
    if (!read_section_title(&log, opening->text))
        read_header(&log, opening->text);

    const struct log_line *line;
    while (!log.has_ended && (line = log_next(reader))) {
        if (starts_next_report(&log, line->text))
            break;
        if (read_line(&log, line->text)) {
            log_keep(reader, line);
            report->signal.address = log.address;
        }
    }

    /* "[BUG]" alone also starts the titles of bug reports, and other programs' messages. */
    bool is_ruby =
        report_find_runtime(report, "ruby") || log.stack.control.count > 0 ||
        log.thread->frames.count > 0 ||
        (log.place.file && (report->signal.name || string_ends_with(log.place.file, ".rb"))) ||
        (log.address.known && pattern_find(opening->text, " at 0x%x%$", NULL));
    report_add_runtime(report, "ruby", SLICE(""));
    finish(&log);
    find_command(report, reader);
    return is_ruby;
}

/* A paste can join the lines into one. */
static size_t first_line_length(struct slice text)
{
    if (!slice_contains_any(text, WORDS("[BUG] ", "ruby ", "-- ", " p:")))
        return text.size;
    return pattern_split(text, WORDS(" ruby %d.%d.%w (%d-", " -- %w %w %w", " c:%d p:"));
}

const struct log_format ruby_format = {
    .name = "ruby",
    .markers = WORDS("[BUG] ", "Control frame information", "C level backtrace information"),
    .opens = opens,
    .parse = parse,
    .patience = 30,
    .first_line_length = first_line_length,
};
