/*
 * The last words of the C and C++ libraries, each followed by abort(): a damaged heap, a smashed
 * stack, a failed assertion, an uncaught exception. Up to 2.25, glibc adds a backtrace and the
 * memory map.
 */
#include "logs/formats/backtrace/backtrace.h"
#include "logs/parse/facts.h"
#include "logs/parse/memory_map.h"
#include "logs/parse/native_frame.h"
#include "logs/parse/pattern.h"
#include "logs/parse/stack.h"

enum { PATIENCE = 8, LONGEST_HEAP_MESSAGE = 12 /* words */ };

/* Since 2.26 these stand alone on a line. */
static const char *const heap_messages[] = {
    "munmap_chunk(): ",
    "mremap_chunk(): ",
    "malloc_consolidate(): ",
    "tcache_thread_shutdown(): ",
    "free(): ",
    "malloc(): ",
    "realloc(): ",
    "double free or corruption (",
    "corrupted double-linked list",
    "corrupted size vs. prev_size",
    "invalid fastbin entry (",
    "break adjusted to free malloc space",
    NULL,
};

/* All the words of those messages, which tells one from a sentence that quotes it. */
static const char *const heap_words[] = {
    "munmap_chunk",
    "mremap_chunk",
    "malloc_consolidate",
    "tcache_thread_shutdown",
    "free",
    "malloc",
    "realloc",
    "double",
    "or",
    "corruption",
    "corrupted",
    "linked",
    "list",
    "size",
    "vs",
    "prev_size",
    "invalid",
    "fastbin",
    "fastbins",
    "entry",
    "break",
    "adjusted",
    "to",
    "space",
    "pointer",
    "next",
    "prev",
    "old",
    "chunk",
    "chunks",
    "fast",
    "fasttop",
    "normal",
    "top",
    "out",
    "detected",
    "in",
    "tcache",
    "2",
    "3",
    "unaligned",
    "unsorted",
    "smallbin",
    "largebin",
    "small",
    "not",
    "memory",
    "too",
    "many",
    "while",
    "consolidating",
    "mismatching",
    "prev_inuse",
    "nextsize",
    "bk",
    "fd",
    "Aborted",
    "core",
    "dumped",
    NULL,
};

static const struct last_words {
    const char *pattern, *os;
} last_words[] = {
    {"*** glibc detected *** ", "linux"},
    {"*** Error in `", "linux"},
    {"*** stack smashing detected ***", "linux"},
    {"*** buffer overflow detected ***", "linux"},
    {"*** longjmp causes uninitialized stack frame ***", "linux"},
    {"*** bit out of range 0 - FD_SETSIZE", "linux"},
    {"*** %%n in writable segment detected ***", "linux"},
    {"Fatal glibc error: ", "linux"},
    {"The futex facility returned an unexpected error code", "linux"},
    {"terminate called after throwing an instance of '", "linux"},
    {"terminate called without an active exception", "linux"},
    {"pure virtual method called", "linux"},
    {"libc++abi%s terminating", NULL},
    {"terminating with uncaught exception of type ", NULL},
    {"malloc: *** error for object 0x", "macos"},
    {"malloc: Incorrect checksum for freed object", "macos"},
    {"Assertion failed: (%s), function %s, file %s, line %d.", NULL},
    {"Assertion failed: %S (%w: %w: %d)", "linux"},     /* musl */
    {"Assertion '%s' failed at %s Aborting.", "linux"}, /* systemd and PulseAudio */
};

static bool is_punctuation(char c)
{
    return !char_is_word(c);
}

static const char *locate_heap_message(struct slice line)
{
    struct match match;
    if (!pattern_find_any(line, heap_messages, &match))
        return NULL;
    struct slice rest = slice_between(match.start, line.data + line.size);
    size_t count = 0;
    for (; rest.size > 0 && count <= LONGEST_HEAP_MESSAGE; count++) {
        struct slice word = slice_take_while(&rest, char_is_word);
        if (slice_starts_with(rest, "=")) /* a structured logger's next field */
            break;
        slice_drop_suffix(&word, "Aborted");
        if (word.size > 0 && !slice_is_any(word, heap_words))
            return NULL;
        slice_take_while(&rest, is_punctuation);
    }
    return count > 1 && count <= LONGEST_HEAP_MESSAGE ? match.start : NULL;
}

/* "program: file.c:12: int main(): Assertion `x' failed.", where libstdc++ names no program. */
static const char *locate_assertion(struct slice line)
{
    struct match assertion, place;
    if (!pattern_find_any(line, WORDS(": Assertion `%s' failed.", ": Assertion '%s' failed."),
                          &assertion) ||
        !pattern_match(slice_between(line.data, assertion.start + 2), "%S:%d:", &place))
        return NULL;
    const char *file = native_frame_path_start(line, place.text[0].data + place.text[0].size);
    bool has_program = assertion.start[sizeof ": Assertion " - 1] == '`' &&
                       slice_ends_with(slice_between(line.data, file), ": ");
    const char *program = has_program ? native_frame_path_start(line, file - 2) : file;
    return program == file - 2 ? file : program;
}

static const struct last_words *last_words_find(struct slice line, struct match *match)
{
    array_for_each (words, last_words)
        if (pattern_find(line, words->pattern, match))
            return words;
    return NULL;
}

static const char *opens(struct slice line)
{
    struct match match;
    const char *start = last_words_find(line, &match) ? match.start : locate_assertion(line);
    if (!start)
        start = locate_heap_message(line);
    /* A debugger shows the same words as a string argument. */
    return start && !pattern_find(slice_between(line.data, start), "0x%x \"", NULL) ? start : NULL;
}

static void read_last_words(struct report *report, struct slice text)
{
    struct match match;
    const struct last_words *words = last_words_find(text, &match);
    report->process.os = words ? words->os : "linux";

    if (pattern_match_any(
            text, WORDS("*** glibc detected *** %s: %S: 0x%x", "*** Error in `%s': %S: 0x%x"),
            &match)) {
        report->process.executable = report_text(report, match.text[0]);
        log_add_detail(report, "heap pointer",
                       slice_between(match.text[2].data - 2, match.rest.data));
        text = match.text[1];
    } else if (pattern_match(text, "*** %s ***: %w terminated", &match)) {
        if (!slice_is(match.text[1], "<unknown>"))
            report->process.executable = report_text(report, match.text[1]);
    } else if (pattern_match(text, "%w: %w:%d: ", &match)) {
        report->process.name = report_text(report, match.text[0]);
    } else if (pattern_find(text, "an instance of '%S'", &match)) {
        report->exception.type = report_text(report, match.text[0]);
    } else if (pattern_find(text, "exception of type %s", &match)) {
        report->exception.type = report_text(report, slice_before(match.text[0], ": "));
        report->exception.message = report_text(report, slice_after(match.text[0], ": "));
    }
    slice_drop_suffix(&text, "Aborted (core dumped)");
    report_add_message(report, MESSAGE_FATAL, text);
}

/* A line that libstdc++ or macOS adds to its first. */
static bool read_afterword(struct report *report, const struct log_line *line)
{
    struct slice text = line->text;
    if (slice_skip(&text, "what():")) {
        report->exception.message = report_text(report, text);
        /* These are incidents in their own right, which this one is then joined to. */
        return !line->opens || !string_is_any(line->opens->name, "cuda", "pytorch");
    }
    if (slice_is(text, "terminate called without an active exception"))
        return string_starts_with(report->messages.items[0].text, "pure virtual");
    return slice_is(text, "terminate called recursively") ||
           slice_starts_with(text, "Exception raised from ") ||
           slice_contains(text, "set a breakpoint in malloc_error_break");
}

static bool parse(struct log_reader *reader, const struct log_line *opening, struct report *report)
{
    report->signal.name = "SIGABRT";
    read_last_words(report, opening->text);

    struct memory_map map = {0};
    bool in_map = false;
    for (const struct log_line *line; (line = log_next(reader));) {
        bool announces_frames = slice_contains(line->text, "= Backtrace: =");
        if (report->threads.count == 0 &&
            (announces_frames || slice_starts_with(line->text, "frame #0: "))) {
            struct thread *thread = log_add_thread(report);
            thread->failing = true;
            log_keep(reader, line);
            backtrace_read_frames(reader, announces_frames ? log_next(reader) : line, report,
                                  thread, true);
        } else if (slice_contains(line->text, "= Memory map: =")) {
            in_map = true;
            log_keep(reader, line);
        } else if (in_map ? memory_map_read(&map, report, line->text)
                          : read_afterword(report, line)) {
            log_keep(reader, line);
        }
    }
    memory_map_finish(&map, report);
    return true;
}

const struct log_format glibc_format = {
    .name = "glibc",
    .markers = WORDS(
        "*** glibc", "*** Error in", " detected ***", "*** longjmp", "*** bit out", "Fatal glibc",
        "futex facility", "terminate called", "pure virtual method", "libc++abi",
        "with uncaught exception of", "malloc: ", "Assertion failed: ", " Assertion ",
        "free(): ", "alloc(): ", "_chunk(): ", "consolidate(): ", "shutdown(): ", "or corruption",
        "corrupted double", "vs. prev_size", "fastbin entry", "break adjusted"),
    .opens = opens,
    .parse = parse,
    .patience = PATIENCE,
};
