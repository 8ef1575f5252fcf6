/*
 * What systemd-coredump writes to the journal, and what `coredumpctl info` prints around that. The
 * first stack is the failing thread's.
 */
#include "logs/format.h"
#include "logs/parse/facts.h"
#include "logs/parse/memory_map.h"
#include "logs/parse/native_frame.h"
#include "logs/parse/pattern.h"
#include "logs/parse/platform.h"
#include "logs/parse/signals.h"
#include "logs/parse/stack.h"
#include "logs/parse/timestamp.h"
#include "names/roles.h"

static const char *const announcement = "Process %d (%S) of user %d %s";
static const char *const stack_title = "Stack trace of thread %d:";

static const struct log_fact facts[] = {
    FACT_TEXT("Executable: %s", process.executable),
    FACT_TEXT("Hostname: %s", host),
    FACT_DETAIL("Unit: %s", "unit"),
    FACT_DETAIL("User Unit: %s", "user unit"),
    FACT_DETAIL("Package: %s", "package"),
    {0},
};

static const char *opens(struct slice line)
{
    struct match match;
    if (pattern_find(line, announcement, &match))
        return slice_starts_with_any(match.text[3], WORDS("dumped core", "terminated abnormally"))
                   ? match.start
                   : NULL;
    if (pattern_find(line, "PID: %d (%s)%$", &match))
        return match.start == line.data || !char_is_word(match.start[-1]) ? match.start : NULL;
    return pattern_locate(line, WORDS(stack_title));
}

/* "#0 0x00007fa83aa23a90 main (libc.so.6 + 0x23a90)", where either name may be "n/a". */
static bool read_frame(struct report *report, struct slice line)
{
    struct thread *thread = vector_last(&report->threads);
    struct match match;
    if (!thread || !pattern_match(line, "#%d 0x%x %s (%S)%$", &match))
        return false;
    struct frame frame = {.address = KNOWN(match.number[1]), .interrupted = match.number[0] == 0};
    struct slice module = match.text[3];
    if (!slice_is(match.text[2], "n/a"))
        native_frame_set_symbol(report, &frame, match.text[2]);
    if (pattern_match(module, "%S + 0x%x%$", &match)) {
        module = match.text[0];
        frame.module_offset = KNOWN(match.number[1]);
    }
    if (slice_is(module, "n/a"))
        frame.module_offset = (struct number){0};
    else
        frame.module = report_text(report, module);
    log_add_frame(report, thread, frame);
    return true;
}

static bool read_module(struct report *report, struct slice line)
{
    struct match match;
    if (!pattern_match_any(
            line, WORDS("Module %w with build-id %w", "Found module %w with build-id: %w"), &match))
        return pattern_match_any(
            line, WORDS("Module %w from ", "Module %w without ", "Found module "), NULL);
    struct loaded_module *module =
        log_add_module(report, match.text[0], (struct number){0}, (struct number){0});
    if (module)
        module->build_id = report_text(report, slice_take_while(&match.text[1], char_is_hex));
    return true;
}

static void read_storage(struct report *report, struct slice text)
{
    struct match match;
    if (slice_is(text, "none"))
        log_add_dump(report, "core", SLICE(""), SLICE("systemd-coredump stored none"));
    else if (pattern_match(text, "%S (%w)%$", &match))
        log_add_dump(report, "core", match.text[0],
                     slice_is(match.text[1], "present") ? SLICE("") : match.text[1]);
    else
        log_add_dump(report, "core", text, SLICE(""));
}

static bool read_field(struct report *report, struct slice line)
{
    struct match match;
    if (pattern_match(line, "Signal: %d (", &match))
        report->signal.name = log_signal_name(NULL, (int64_t)match.number[0]);
    else if (pattern_match(line, "UID: %d (%s)", &match))
        report->process.user = report_text(report, match.text[1]);
    else if (pattern_match(line, "Timestamp: %s", &match))
        report->time = timestamp_read(&report->arena, match.text[0]);
    else if (pattern_match(line, "Command Line: %s", &match))
        log_add_words(report, &report->process.command, match.text[0]);
    else if (pattern_match_any(
                 line, WORDS("Storage: %s", "Coredump: %s", "Coredump diverted to %s"), &match))
        read_storage(report, match.text[0]);
    else if (slice_starts_with(line, "Resource limits disable core dumping"))
        log_add_dump(report, "core", SLICE(""), line);
    else if (pattern_match(line, "ELF object binary architecture: %s", &match))
        platform_read(report, match.text[0]);
    else
        return log_read_facts(report, facts, line);
    return true;
}

/* The pid in a line that could open an incident, or 0. */
static int64_t read_process(struct report *report, struct slice line)
{
    struct match match;
    if (!pattern_find(line, announcement, &match) && !pattern_match(line, "PID: %d (%S)%$", &match))
        return 0;
    if (!report->process.pid) {
        report->process.pid = (int64_t)match.number[0];
        report->process.name = report_text(report, match.text[1]);
    }
    return (int64_t)match.number[0];
}

static bool read_line(struct report *report, struct slice line)
{
    struct match match;
    if (pattern_find(line, stack_title, &match)) {
        struct thread *thread = log_add_thread(report);
        thread->id = (int64_t)match.number[0];
        thread->failing = report->threads.count == 1;
        return true;
    }
    if (pattern_find(line, "terminated abnormally with signal %d/", &match))
        report->signal.name = log_signal_name(NULL, (int64_t)match.number[0]);
    return read_frame(report, line) || read_module(report, line) || read_field(report, line);
}

static bool parse(struct log_reader *reader, const struct log_line *opening, struct report *report)
{
    bool is_announced = false;
    report->process.os = "linux";
    const struct log_line *before = log_before(reader, 1);
    if (before && slice_starts_with(before->text, "Resource limits") &&
        read_field(report, before->text))
        log_keep(reader, before);

    for (const struct log_line *line = opening; line; line = log_next(reader)) {
        if (line != opening && opens(line->text) && !slice_contains(line->text, "Stack trace of") &&
            (report->threads.count > 0 || slice_starts_with(line->text, "PID:")))
            break;
        int64_t pid = read_process(report, line->text);
        if (pid && pid != report->process.pid)
            break;
        is_announced |= pid && !slice_starts_with(line->text, "PID:");
        if (read_line(report, line->text) || pid)
            log_keep(reader, line);
    }
    if (report->threads.count > 0)
        thread_mark_handler(&report->threads.items[0]);
    return is_announced || report->signal.name || report->threads.count > 0;
}

/* New versions announce a crash once as they begin to process it, and again with its stacks. */
static bool continues(const struct report *earlier, const struct report *later)
{
    return earlier->process.pid == later->process.pid && earlier->threads.count == 0;
}

const struct log_format systemd_format = {
    .name = "systemd",
    .markers = WORDS(") of user ", "PID: ", "Stack trace of thread"),
    .opens = opens,
    .parse = parse,
    .from_outside = true,
    .patience = 15,
    .continues = continues,
};
