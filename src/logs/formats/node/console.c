/* What Node.js and V8 print on a fatal error: an exhausted heap, a failed check, an abort. */
#include "logs/format.h"
#include "logs/formats/node/frame.h"
#include "logs/parse/facts.h"
#include "logs/parse/pattern.h"
#include "logs/parse/stack.h"

enum { WINDOWS_ADDRESS_DIGITS = 16, ASSERTION_LINES = 2 };

struct console {
    struct report *report;
    struct thread native, script;
    bool in_script, after_check, is_v8;
    const char *last_collection;
};

static const char *const fatal_errors[] = {
    "FATAL ERROR: ",
    "Fatal process out of memory: ",
    "Fatal process OOM in ",
    "Fatal javascript OOM in ",
    "Fatal JavaScript out of memory: ",
    NULL,
};
/* The reason follows on the next line. */
static const char *const failed_checks[] = {"Fatal error in %s, line %d%$", "Fatal error in v8::%s",
                                            "Fatal error in CALL_AND_", NULL};

static const char *opens(struct slice line)
{
    return pattern_locate(line, fatal_errors)
               ?: pattern_locate(line, failed_checks) ?: pattern_locate(line, WORDS("<--- Last few GCs --->",
                                             "----- Native stack trace -----",
                                             "1: 0x%x node::Abort()", "1: node::Abort()"));
}

/* "[2163:0x555f07551000] 289 ms: Mark-Compact 32.3 (50.0) -> 31.4 (65.8) MB, ..." */
static bool read_collection(struct console *console, struct slice line)
{
    struct report *report = console->report;
    struct match match;
    if (!pattern_find_any(line, WORDS(" ms: %s) -> %sMB", " ms: %s"), &match) ||
        !slice_contains_any(line, WORDS("Mark-", "Scavenge")))
        return false;
    if (slice_contains(line, "Mark-") && slice_contains(line, "MB"))
        console->last_collection =
            report_text(report, slice_between(match.text[0].data, match.rest.data));
    if (pattern_find(line, "[%d:%x]", &match))
        report->process.pid = (int64_t)match.number[0];
    return true;
}

/* V8 frames its message in lines that begin with "#". */
static bool read_error(struct console *console, struct slice line)
{
    struct report *report = console->report;
    bool framed = slice_skip(&line, "#");
    line = slice_trim(line);
    if (pattern_match_any(line, failed_checks, NULL)) {
        console->is_v8 |=
            slice_contains_any(line, WORDS("v8::", ".cc, line", ".h, line", " , line 0"));
        console->after_check = true;
    } else if (pattern_match_any(line, fatal_errors, NULL) ||
               (console->after_check && line.size > 0)) {
        if (!slice_starts_with(line, "FailureMessage"))
            log_add_message(report, MESSAGE_FATAL, line);
        if (slice_contains_any(line, WORDS("out of memory", " OOM ", "Allocation failed")))
            report->kind = KIND_OUT_OF_MEMORY;
        console->after_check = false;
    } else {
        return (framed && line.size == 0) || slice_starts_with(line, "FailureMessage Object");
    }
    return true;
}

/* Up to Node 12: "1: parse [0x2a1b] [/app/index.js:~12] [pc=0x3c4d](this=...)". */
static bool read_old_script_frame(struct report *report, struct slice text, struct frame *frame)
{
    struct match match;
    if (!pattern_match_any(text, WORDS("%s [%w] [%s:~%d]", "%s [%w] [%s:%d]"), &match))
        return false;
    struct slice name = slice_before(match.text[0], "(aka ");
    *frame = (struct frame){.function = slice_starts_with(name, "/*") ? "<anonymous>"
                                                                      : report_text(report, name),
                            .language = LANGUAGE_JAVASCRIPT,
                            .file = report_text(report, match.text[2]),
                            .line = (int64_t)match.number[3]};
    return true;
}

static bool read_frame(struct console *console, struct slice line)
{
    struct report *report = console->report;
    struct match match, address;
    struct frame frame = {0};
    if (!pattern_match(line, "%d: %s", &match))
        return false;
    struct slice text = match.text[1];
    if (console->in_script) {
        if (read_old_script_frame(report, text, &frame) || node_read_script(report, text, &frame))
            log_add_frame(report, &console->script, frame);
        return true;
    }
    if (match.number[0] != console->native.frames.count + 1)
        return false;
    if (pattern_match_any(text, WORDS("%x ", "%x%$"), &address) &&
        (slice_starts_with(text, "0x") || address.text[0].size == WINDOWS_ADDRESS_DIGITS)) {
        frame.address = KNOWN(address.number[0]);
        if (!slice_starts_with(text, "0x"))
            report->process.os = "windows";
        text = address.rest;
    } else if (!slice_ends_with(text, "]")) {
        return false;
    }
    node_read_native(report, text, &frame);
    log_add_frame(report, &console->native, frame);
    return true;
}

static bool read_line(struct console *console, struct slice line)
{
    if (slice_contains_any(line, WORDS("- JavaScript stack trace -", "= JS stack trace ="))) {
        console->in_script = true;
        return true;
    }
    if (slice_contains(line, "- Native stack trace -") || read_error(console, line)) {
        console->in_script = false;
        return true;
    }
    return read_frame(console, line) || read_collection(console, line) ||
           slice_starts_with_any(line, WORDS("<--- ", "Security context", "Writing Node.js report",
                                             "Node.js report completed"));
}

/* "# node[812]: void node::Parse() at ../src/url.cc:12", and then "# Assertion failed: ok". */
static void read_assertion(struct log_reader *reader, struct report *report)
{
    const struct log_line *line;
    for (size_t distance = 1; distance <= ASSERTION_LINES && (line = log_before(reader, distance));
         distance++) {
        struct match match;
        if (pattern_find(line->text, "Assertion failed: %s", &match))
            report_add_message(report, MESSAGE_FATAL, slice_between(match.start, match.rest.data));
        else if (pattern_find(line->text, "[%d]: %S at %w:%d%$", &match))
            report->process.pid = (int64_t)match.number[0];
        else
            return;
        log_keep(reader, line);
    }
}

static bool parse(struct log_reader *reader, const struct log_line *opening, struct report *report)
{
    struct console console = {.report = report};
    read_assertion(reader, report);
    for (const struct log_line *line = opening; line; line = log_next(reader)) {
        bool has_ended = console.native.frames.count > 0;
        if (line != opening &&
            (has_ended ? opens(line->text) != NULL : slice_contains(line->text, "Last few GCs")))
            break;
        if (read_line(&console, line->text))
            log_keep(reader, line);
    }

    /* Any program may say "FATAL ERROR: ". */
    bool is_from_v8 = console.is_v8 && report->messages.count > 0;
    vector_for_each (message, &report->messages)
        is_from_v8 |=
            string_contains_any(message->text, "Allocation failed", "JavaScript",
                                "v8::", "Fatal process", "javascript OOM", "Check failed");
    if (report->messages.count == 0) /* Node prints a stack unasked only as it aborts */
        report->signal.name = "SIGABRT";
    struct thread *thread = log_add_thread(report);
    *thread = (struct thread){.failing = true, .frames = console.native.frames};
    vector_for_each (frame, &console.script.frames)
        log_add_frame(report, thread, *frame);
    report_add_message(report, MESSAGE_NEARBY, slice_of(console.last_collection));
    report_add_runtime(report, "node", SLICE(""));
    return is_from_v8 || console.native.frames.count > 0;
}

/* A diagnostic report on the console comes between the error and its stack. */
static bool continues(const struct report *earlier, const struct report *later)
{
    return earlier->process.command.count > 0 && later->messages.count == 0;
}

const struct log_format node_format = {
    .name = "node",
    .markers = WORDS("Last few GCs", "FATAL ERROR: ", "Fatal process ", " OOM in ",
                     "JavaScript out of", "Fatal error in ", "Native stack trace", "node::Abort()"),
    .opens = opens,
    .parse = parse,
    .patience = 10,
    .precedes_abort = true,
    .continues = continues,
};
