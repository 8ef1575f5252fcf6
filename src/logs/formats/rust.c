/* What Rust's standard library prints for a panic, an overflowed stack or a failed allocation. */
#include "base/buffer.h"
#include "logs/format.h"
#include "logs/parse/facts.h"
#include "logs/parse/native_frame.h"
#include "logs/parse/pattern.h"
#include "logs/parse/stack.h"

enum { MOST_MESSAGE_LINES = 12, HASH_DIGITS = 16 };

static const char *const panic_headers[] = {"thread '%s' panicked at %s",
                                            "thread '%s' (%d) panicked at %s", NULL};
static const char *const overflow_headers[] = {"thread '%s' has overflowed its stack",
                                               "thread '%s' (%d) has overflowed its stack", NULL};
static const char *const other_headers[] = {
    "memory allocation of %d bytes failed",
    "fatal runtime error: ", "The application panicked (crashed).", /* color-eyre's hook */
    NULL};

static const char *const aborts[] = {"thread caused non-unwinding panic", "thread panicked while",
                                     "fatal runtime error: ", NULL};

static const char *opens(struct slice line)
{
    const char *start =
        pattern_locate(line, panic_headers) ?: pattern_locate(line, overflow_headers);
    /* Rust's own sentence ends there. */
    if (start ||
        pattern_find_any(line, WORDS("bytes failed,", "bytes failed;", "bytes failed:"), NULL))
        return start;
    return pattern_locate(line, other_headers);
}

static void read_thread(struct report *report, struct thread *thread, struct slice line)
{
    struct match match;
    if (pattern_match(line, "thread '%s' ", &match) && !slice_contains(match.text[0], "<un"))
        thread->name = report_text(report, match.text[0]);
    if (pattern_find_any(line, WORDS("' (%d) panicked", "' (%d) has"), &match))
        thread->id = (int64_t)match.number[0];
}

static void set_place(struct report *report, struct slice text)
{
    struct frame place = {0};
    native_frame_set_place(report, &place, text);
    report->panic.file = place.file;
    report->panic.line = place.line;
}

/* Before Rust 1.73: "'message', src/main.rs:2:5", where the message may have several lines. */
static void read_quoted_message(struct log_reader *reader, struct report *report, struct slice text)
{
    AUTO_BUFFER struct buffer message = {0};
    struct match match;
    for (int count = 1; !pattern_match(text, "%S', %w:%d", &match); count++) {
        buffer_format(&message, "%.*s ", SLICE_ARGUMENTS(text));
        const struct log_line *line = count < MOST_MESSAGE_LINES ? log_next(reader) : NULL;
        if (!line || line->opens ||
            slice_starts_with_any(line->text, WORDS("stack backtrace", "note: "))) {
            report->panic.message = report_text(report, buffer_slice(&message));
            if (line)
                log_unread(reader);
            return;
        }
        log_keep(reader, line);
        text = line->text;
    }
    buffer_add_slice(&message, match.text[0]);
    report->panic.message = report_text(report, buffer_slice(&message));
    set_place(report, slice_between(match.text[1].data, match.text[2].data + match.text[2].size));
}

static bool ends_message(struct slice line)
{
    return slice_starts_with_any(line, WORDS("stack backtrace", "note: run"));
}

/* Where no line ends a message, it goes on only after a colon, or with an assertion's operands. */
static bool is_more_of_message(struct slice message, const struct log_line *line)
{
    return message.size == 0 || slice_starts_with_any(line->text, WORDS("left: ", "right: ")) ||
           (slice_ends_with(message, ":") && !line->opens);
}

/* Since then the place comes first. */
static void read_placed_message(struct log_reader *reader, struct report *report, struct slice text)
{
    AUTO_BUFFER struct buffer message = {0};
    struct match match;
    if (pattern_match(text, "%s:%d:%d:%_%s", &match)) {
        set_place(report, slice_between(text.data, match.text[2].data + match.text[2].size));
        buffer_add_slice(&message, match.text[3]);
    }
    size_t sure = message.size; /* how much of it is known to be the message */
    const struct log_line *line;
    for (int count = 0; (line = log_next(reader)); count++) {
        bool is_sure = sure == message.size && is_more_of_message(buffer_slice(&message), line);
        if (ends_message(line->text))
            sure = message.size;
        if (ends_message(line->text) || count == MOST_MESSAGE_LINES ||
            (!is_sure && (line->opens || slice_starts_with_any(line->text, aborts)))) {
            log_unread(reader);
            break;
        }
        buffer_format(&message, "%s%.*s", message.size ? " " : "", SLICE_ARGUMENTS(line->text));
        if (is_sure) {
            sure = message.size;
            log_keep(reader, line);
        }
    }
    report->panic.message = report_text(report, slice_head(buffer_slice(&message), sure));
}

static void read_header(struct log_reader *reader, struct report *report, struct slice line)
{
    struct match match;
    if (pattern_match_any(line, panic_headers, NULL)) {
        struct slice text = slice_after(line, " panicked at ");
        if (slice_skip(&text, "'"))
            read_quoted_message(reader, report, text);
        else
            read_placed_message(reader, report, text);
    } else if (!slice_starts_with(line, "The application")) {
        report_add_message(report, MESSAGE_FATAL, line);
    }
    if (pattern_match(line, "memory allocation of %d ", &match)) {
        report->kind = KIND_OUT_OF_MEMORY;
        report->surroundings.memory.requested = KNOWN(match.number[0]);
    }
}

/* Without the hashes of "std[e28293b1aa0f68bd]::rt::start" and "tiles::main::h5b1f0c9e2a7d4483". */
static const char *plain_name(struct report *report, struct slice symbol)
{
    struct match match;
    if (pattern_match(symbol, "%S::h%x%$", &match) && match.text[1].size == HASH_DIGITS)
        symbol = match.text[0];
    if (slice_ends_with(symbol, ">") && !slice_starts_with(symbol, "<"))
        symbol = slice_before(symbol, "::<");
    AUTO_BUFFER struct buffer name = {0};
    for (; pattern_match(symbol, "%s[%x]::", &match); symbol = match.rest)
        buffer_format(&name, "%.*s::", SLICE_ARGUMENTS(match.text[0]));
    buffer_add_slice(&name, symbol);
    return report_text(report, buffer_slice(&name));
}

/* "3: tiles::pick_tile" or "3: 0x55982b54d41a - tiles::pick_tile", and then "at ./tiles.rs:2:47".
 */
static bool read_frame(struct report *report, struct thread *thread, struct slice line)
{
    struct frame *last = vector_last(&thread->frames);
    struct match match;
    if (last && slice_skip(&line, "at "))
        return last->file || native_frame_set_place(report, last, line);
    if (!pattern_match(line, "%d: %s", &match))
        return false;

    struct frame frame = {0};
    struct slice symbol = match.text[1];
    if (pattern_match(symbol, "0x%x -%_%s", &match)) {
        frame.address = KNOWN(match.number[0]);
        symbol = match.text[1];
    }
    if (slice_contains(symbol, "::") && !slice_ends_with(symbol, ")")) {
        frame.language = LANGUAGE_RUST;
        frame.function = plain_name(report, symbol);
        frame.symbol = slice_is(symbol, frame.function ?: "") ? NULL : report_text(report, symbol);
    } else if (!slice_is(symbol, "<unknown>")) {
        native_frame_set_symbol(report, &frame, symbol);
    }
    log_add_frame(report, thread, frame);
    return true;
}

/* A full backtrace begins with the hook that prints it. */
static void mark_hook(struct thread *thread)
{
    size_t count = 0;
    vector_for_each (frame, &thread->frames)
        if (count == 0 && string_contains(frame->function, "panic_with_hook"))
            count = (size_t)(frame - thread->frames.items);
    for (size_t i = 0; i < count; i++)
        thread->frames.items[i].handler = true;
}

static bool read_line(struct report *report, struct slice line)
{
    if (slice_starts_with_any(line, aborts))
        report->signal.name = slice_contains(line, "stack overflow") ? NULL : "SIGABRT";
    else if (!report->panic.message && slice_skip(&line, "Message: "))
        report->panic.message = report_text(report, line);
    else if (!report->panic.file && slice_skip(&line, "Location: "))
        set_place(report, line);
    else
        return slice_starts_with_any(
            line, WORDS("note: run with `RUST", "note: Run with `RUST", "note: Some details"));
    return true;
}

/* `cargo test --nocapture` shows the panics that its tests expect, before or after this line. */
static bool says_expected(struct slice line, const struct thread *thread)
{
    struct match match;
    return pattern_find(line, "test %w - should panic ...", &match) &&
           slice_is(match.text[0], thread->name ?: "") && !slice_contains(match.rest, "FAILED");
}

static bool parse(struct log_reader *reader, const struct log_line *opening, struct report *report)
{
    struct thread *thread = log_add_thread(report);
    thread->failing = true;
    report_add_runtime(report, "rust", SLICE(""));
    read_thread(report, thread, opening->text);
    const struct log_line *before = log_before(reader, 1);
    if (says_expected(opening->prefix, thread) || (before && says_expected(before->text, thread)))
        return false;
    read_header(reader, report, opening->text);

    bool in_backtrace = false;
    for (const struct log_line *line; (line = log_next(reader));) {
        if (says_expected(line->text, thread))
            return false;
        bool announces =
            !in_backtrace && (slice_contains_ignoring_case(line->text, "stack backtrace:") ||
                              slice_contains(line->text, " BACKTRACE "));
        in_backtrace |= announces;
        if (announces || (in_backtrace && read_frame(report, thread, line->text)) ||
            read_line(report, line->text))
            log_keep(reader, line);
        if (in_backtrace && slice_starts_with(line->text, "note: "))
            in_backtrace = false;
    }
    mark_hook(thread);
    return panic_is_known(&report->panic) || report->messages.count > 0;
}

/* A panic brings on others: while it unwinds, and in the threads that join it or share its locks.
 */
static bool continues(const struct report *earlier, const struct report *later)
{
    const struct thread *first = earlier->threads.items, *second = later->threads.items;
    if (!panic_is_known(&earlier->panic))
        return false;
    return (first->id && first->id == second->id) ||
           string_contains_any(later->panic.message, "cannot unwind", "during cleanup",
                               "value: Any", "PoisonError", "JoinError::Panic",
                               "scoped thread panicked");
}

const struct log_format rust_format = {
    .name = "rust",
    .markers = WORDS(" panicked at ", "overflowed its stack", " bytes failed",
                     "fatal runtime error", "panicked (crashed)"),
    .opens = opens,
    .parse = parse,
    .patience = 12,
    .precedes_abort = true,
    .continues = continues,
};
