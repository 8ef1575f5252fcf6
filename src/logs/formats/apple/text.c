/* Apple's crash reports as text: .crash files, and what the Console shows of an .ips file. */
#include "logs/format.h"
#include "logs/formats/apple/exception.h"
#include "logs/parse/facts.h"
#include "logs/parse/memory_map.h"
#include "logs/parse/native_frame.h"
#include "logs/parse/pattern.h"
#include "logs/parse/platform.h"
#include "logs/parse/registers.h"
#include "logs/parse/stack.h"
#include "logs/parse/timestamp.h"

struct apple_log {
    struct report *report;
    enum {
        APPLE_HEADER,
        APPLE_MESSAGES,
        APPLE_OTHER_STACK,
        APPLE_THREADS,
        APPLE_REGISTERS,
        APPLE_IMAGES,
        APPLE_JSON
    } part;
    bool has_exception;
    const char *next_thread_name;
};

static const char *const process_line = "Process: %S [%d]%$";

static const struct log_fact facts[] = {
    FACT_TEXT("Path: %s", process.executable),
    FACT_TEXT("OS Version: %s", process.os_version),
    FACT_DETAIL("Version: %s", "version"),
    FACT_DETAIL("Hardware Model: %s", "hardware"),
    FACT_DETAIL("Termination Reason: %s", "termination reason"),
    {0},
};

/* An excerpt may start at any of these. */
static const char *opens(struct slice line)
{
    struct match match;
    if (pattern_find(line, process_line, &match)) {
        struct slice before = slice_between(line.data, match.start);
        return slice_ends_with(before, "Parent ") || slice_ends_with(before, "Terminating ")
                   ? NULL
                   : match.start;
    }
    return pattern_locate(line, WORDS("Exception Type: EXC_", "Thread %d Crashed:"));
}

static bool read_header(struct apple_log *log, struct slice line)
{
    struct report *report = log->report;
    struct match match;
    if (pattern_match(line, process_line, &match)) {
        report->process.name = report_text(report, match.text[0]);
        report->process.pid = (int64_t)match.number[1];
    } else if (pattern_match(line, "Parent Process: %S[%d]", &match)) {
        report->process.parent_pid = (int64_t)match.number[1];
    } else if (pattern_match(line, "Terminating Process: %S [%d]", &match)) {
        if ((int64_t)match.number[1] != report->process.pid && match.number[1] != 0) {
            report->signal.sender_command = report_text(report, match.text[0]);
            report->signal.sender_pid = (int64_t)match.number[1];
        }
    } else if (pattern_match(line, "Date/Time: %s", &match)) {
        report->time = timestamp_read(&report->arena, match.text[0]);
    } else if (pattern_match_any(line, WORDS("Exception Type: %w (%s)", "Exception Type: %w%s"),
                                 &match)) {
        apple_read_exception(report, match.text[0], match.text[1]);
        log->has_exception = true;
    } else if (pattern_match_any(line, WORDS("Exception Codes: %s", "Exception Subtype: %s"),
                                 &match)) {
        apple_read_code(report, match.text[0]);
    } else if (pattern_match_any(line, WORDS("Code Type: %s", "OS Version: %s"), &match)) {
        platform_read(report, match.text[0]);
        log_read_facts(report, facts, line);
    } else {
        return apple_read_region(report, line) || log_read_facts(report, facts, line);
    }
    return true;
}

/*
 * "Thread 0 Crashed:: main Dispatch queue: com.apple.main-thread"; iOS names it on a line before.
 */
static bool read_thread_title(struct apple_log *log, struct slice line)
{
    struct report *report = log->report;
    struct match match;
    if (pattern_match(line, "Thread %d name: %s", &match)) {
        log->next_thread_name = report_text(report, match.text[1]);
        return true;
    }
    if (!pattern_match_any(line, WORDS("Thread %d Crashed:%s", "Thread %d:%s"), &match))
        return false;
    struct slice name = match.text[1];
    slice_skip(&name, ":");
    name = slice_trim(name);
    slice_skip(&name, "Dispatch queue:");
    struct thread *thread = log_add_thread(report);
    thread->handle = report_text(report, match.text[0]);
    thread->name =
        report_text(report, slice_before(name, "Dispatch queue:")) ?: log->next_thread_name;
    thread->failing = slice_starts_with(
        slice_from(line, (size_t)(match.text[0].data - line.data) + match.text[0].size),
        " Crashed");
    log->next_thread_name = NULL;
    log->part = APPLE_THREADS;
    return true;
}

static bool read_title(struct apple_log *log, struct slice line)
{
    if (pattern_match_any(line, WORDS("Application Specific Information:", "Dyld Error Message:"),
                          NULL))
        log->part = APPLE_MESSAGES;
    else if (pattern_match_any(line,
                               WORDS("Application Specific %w", "Last Exception Backtrace:",
                                     "Kernel Triage:", "Error Formulating"),
                               NULL))
        log->part = APPLE_OTHER_STACK;
    else if (pattern_match(line, "Thread %d crashed with ", NULL))
        log->part = APPLE_REGISTERS;
    else if (slice_starts_with(line, "Binary Images"))
        log->part = APPLE_IMAGES;
    else if (slice_is(line, "Full Report"))
        log->part = APPLE_JSON;
    else
        return read_thread_title(log, line);
    return true;
}

/* "0x109e16000 - 0x109e16fff +ruby (0) <C29EAF72-958A-35AF-B525-5A7394AE54E4> /usr/bin/ruby" */
static bool read_image(struct report *report, struct slice line)
{
    struct match match;
    if (!pattern_match(line, "0x%x - 0x%x %s<%w> %s", &match))
        return pattern_match(line, "0x%x - 0x%x ", NULL);
    if (match.number[0] == 0)
        return true;
    struct loaded_module *module = log_add_module(report, match.text[4], KNOWN(match.number[0]),
                                                  KNOWN(match.number[1] - match.number[0] + 1));
    if (module)
        module->build_id = report_text(report, match.text[3]);
    return true;
}

static bool read_line(struct apple_log *log, struct slice line)
{
    struct report *report = log->report;
    struct thread *failing = log->part == APPLE_REGISTERS ? report_failing_thread(report) : NULL;
    struct frame frame = {0};
    if (read_title(log, line))
        return true;
    switch (log->part) {
    case APPLE_HEADER:
        return read_header(log, line);
    case APPLE_MESSAGES:
        apple_read_message(report, line);
        return report->messages.count > 0 &&
               slice_is(line, report->messages.items[report->messages.count - 1].text);
    case APPLE_OTHER_STACK:
        return pattern_match(line, "%d %s 0x%x", NULL);
    case APPLE_THREADS:
        if (!native_frame_read_darwin(report, line, &frame))
            return false;
        log_add_frame(report, vector_last(&report->threads), frame);
        return true;
    case APPLE_REGISTERS:
        return failing && log_read_registers(report, failing, line);
    case APPLE_IMAGES:
        return read_image(report, line);
    case APPLE_JSON: /* the same report once more */
        return slice_starts_with_any(line, WORDS("{", "}", "[", "]", "\""));
    }
    return false;
}

static bool starts_next_report(const struct apple_log *log, struct slice line)
{
    if (slice_contains(line, "Exception Type: EXC_"))
        return log->has_exception || log->part != APPLE_HEADER;
    if (pattern_find(line, "Thread %d Crashed:", NULL))
        return report_failing_thread(log->report);
    return opens(line);
}

static bool parse(struct log_reader *reader, const struct log_line *opening, struct report *report)
{
    struct apple_log log = {.report = report};
    for (const struct log_line *line = opening; line; line = log_next(reader)) {
        if (line != opening && line->opens && starts_next_report(&log, line->text))
            break;
        if (read_line(&log, line->text))
            log_keep(reader, line);
    }
    bool has_header = pairs_get(&report->details, "version") && report->process.arch;
    apple_finish(report);
    return log.has_exception || has_header || report_failing_thread(report);
}

const struct log_format apple_format = {
    .name = "apple",
    .markers = WORDS("Process:", "Exception Type:", " Crashed:"),
    .opens = opens,
    .parse = parse,
    .from_outside = true,
    .patience = 120,
};
