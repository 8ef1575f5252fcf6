/* The errors with which .NET ends a process at once. An unhandled exception is none of them. */
#include "base/buffer.h"
#include "logs/format.h"
#include "logs/formats/dotnet/frame.h"
#include "logs/parse/facts.h"
#include "logs/parse/pattern.h"
#include "logs/parse/signals.h"
#include "logs/parse/stack.h"

static const char *const headers[] = {
    "Fatal error.%$",
    "Fatal error. ",
    "Stack overflow.%$",
    "Process terminated.",
    "Process is terminat%w due to StackOverflowException",
    "FATAL UNHANDLED EXCEPTION: System.StackOverflowException", /* Mono */
    "Unhandled %w: System.AccessViolationException",
    "Unhandled exception. System.AccessViolationException",
    "Exception Info: System.AccessViolationException", /* Windows' event log */
    NULL,
};

static const char *opens(struct slice line)
{
    return pattern_locate(line, headers);
}

static void read_reason(struct report *report, struct slice text)
{
    struct match match;
    if (slice_skip(&text, "Unhandled "))
        text = slice_after(text, " ");
    else if (!slice_skip(&text, "Fatal error.") && !slice_skip(&text, "Exception Info:"))
        slice_skip(&text, "Process terminated.");
    if (pattern_match(text, "0x%x%$", &match))
        report->signal.name = log_windows_exception_name(match.number[0]);
    else if (slice_contains(text, "StackOverflowException"))
        log_add_message(report, MESSAGE_FATAL, SLICE("Stack overflow."));
    else
        log_add_message(report, MESSAGE_FATAL, text);
}

/* "Repeat 261694 times:", and the frames of one round between two rules. */
struct repeat {
    int64_t times;
    size_t first;
};

static bool read_repeat(struct repeat *repeat, struct thread *thread, struct slice line)
{
    struct match match;
    if (pattern_match(line, "Repeat%s %d times:", &match)) {
        *repeat = (struct repeat){(int64_t)match.number[1], thread->frames.count};
        return true;
    }
    if (repeat->times <= 0 || !slice_starts_with(line, "-----"))
        return false;
    if (thread->frames.count > repeat->first) {
        thread->frames.items[repeat->first].recursion =
            (struct recursion){(int64_t)(thread->frames.count - repeat->first), repeat->times};
        repeat->times = 0;
    }
    return true;
}

/* Without a stack, "Fatal error." is anybody's, and "Stack overflow." may end a sentence. */
static bool is_unmistakable(const struct report *report, const struct log_line *opening)
{
    const char *message = report->messages.count > 0 ? report->messages.items[0].text : NULL;
    struct slice lead = slice_trim_end(opening->prefix);
    if (string_starts_with(message, "Stack overflow"))
        return !char_is_letter(slice_at(lead, lead.size - 1));
    return report->signal.name || string_starts_with_any(message, "System.", "Internal CLR error");
}

static bool parse(struct log_reader *reader, const struct log_line *opening, struct report *report)
{
    struct thread *thread = log_add_thread(report);
    struct repeat repeat = {0};
    thread->failing = true;
    read_reason(report, opening->text);
    /* Only FailFast's message is the program's own, and may have several lines. */
    bool may_go_on = slice_starts_with(opening->text, "Process terminated");
    AUTO_BUFFER struct buffer more = {0};
    for (const struct log_line *line; (line = log_next(reader));) {
        struct frame frame = {0};
        bool has_stack = thread->frames.count > 0;
        if (dotnet_frame_read(report, line->text, &frame))
            log_add_frame(report, thread, frame);
        else if (read_repeat(&repeat, thread, line->text))
            may_go_on = false;
        else if (!has_stack && report->messages.count == 0 && !report->signal.name && !line->opens)
            read_reason(report, line->text);
        else if (!has_stack && !may_go_on)
            break;
        else {
            if (!has_stack)
                buffer_format(&more, " %.*s", SLICE_ARGUMENTS(line->text));
            continue;
        }
        log_keep(reader, line);
    }
    if (thread->frames.count > 0 && more.size > 0 && report->messages.count > 0) {
        struct message *reason = report->messages.items;
        reason->text = arena_format(&report->arena, "%s%s", reason->text, more.data);
    }
    report_add_runtime(report, slice_starts_with(opening->text, "FATAL") ? "mono" : "dotnet",
                       SLICE(""));
    return thread->frames.count > 0 || is_unmistakable(report, opening);
}

const struct log_format dotnet_format = {
    .name = "dotnet",
    .markers = WORDS("Fatal error.", "Stack overflow.", "Process terminated.",
                     "StackOverflowException", "AccessViolationException"),
    .opens = opens,
    .parse = parse,
    .patience = 3,
    .precedes_abort = true,
};
