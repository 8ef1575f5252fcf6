#include "logs/join/context.h"

#include "base/text.h"
#include "logs/markers.h"
#include "logs/parse/pattern.h"
#include "logs/parse/signals.h"

#include <pthread.h>

enum {
    NEAR_LINES = 3,
    FAR_LINES = 100,
    MOST_TELLING_LINES = 6,
    LONGEST_TELLING_LINE = 500,
    OBITUARY_PATIENCE = 5,
};

/* A resource that ran out stays that way, so these tell even from some way back. */
static const char *const exhaustion_words[] = {
    "No space left",
    "ENOSPC",
    "quota exceeded",
    "disk full",
    "Disk full",
    "disk is full",
    "Cannot allocate memory",
    "ut of memory",
    "OutOfMemory",
    "MemoryError",
    "bad_alloc",
    "ailed to allocate",
    "oo many open files",
    "insufficient shared memory",
    "/dev/shm",
    "Input/output error",
    "Stale file handle",
    "pthread_create failed",
    "StackOverflowError",
    "OUT_OF_RESOURCES",
    NULL,
};

/* These tell only as the last thing that was said. */
static const char *const failure_words[] = {
    "assert",   "check failed",     "fatal", "panic", "error", "exception", "corrupt",
    "overflow", "died from signal", NULL,
};

/* A log that was pasted into an issue lies among people's sentences and their options. */
static bool is_prose(struct slice text)
{
    return slice_starts_with_any(
               text, WORDS("I ", "I'", "We ", "It's ", "Hi ", "Here", "When ", "-X", "Please ")) ||
           slice_contains_any(text, WORDS(" I ", " I'", " we ", " my ", "following", " anyone "));
}

static struct markers exhaustion_markers;

static void gather_exhaustion_markers(void)
{
    for (const char *const *word = exhaustion_words; *word; word++)
        markers_add(&exhaustion_markers, *word, 1);
}

static bool tells_of_exhaustion(struct slice text)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, gather_exhaustion_markers);
    return markers_find(&exhaustion_markers, text) != SLICE_NOT_FOUND;
}

static bool is_rule(char c)
{
    return strchr("-=*#_~", c) != NULL;
}

/* "### Error output", "------ Error Message ------" or "Error log:" only announce text. */
static bool is_heading(struct slice text)
{
    enum { LONGEST_LABEL = 32 };
    struct slice rest = text;
    struct slice rule = slice_take_while(&rest, is_rule);
    if (rule.size >= strlen("##") && (rule.data[0] == '#' || is_rule(text.data[text.size - 1])))
        return text.size <= LONGEST_LABEL || rule.size > strlen("***");
    return (slice_ends_with(text, ":") && text.size <= LONGEST_LABEL) ||
           slice_starts_with_any(
               text, WORDS("<summary>", "<details>", "```", "$ ", "(gdb) ", "(lldb) ")) ||
           slice_contains(text, "== Command: ");
}

/* A handler that attaches a debugger puts these between its last words and the stack. */
static bool is_debugger_chatter(struct slice text)
{
    return slice_starts_with_any(text,
                                 WORDS("[New LWP ", "[Thread debugging", "Using host libthread")) ||
           pattern_match(text, "0x%x in %w (", NULL);
}

/* A traceback's file names and source code may well have "error" in them. */
static bool is_in_traceback(struct log_reader *reader, size_t distance)
{
    const struct log_line *line = log_before(reader, distance);
    const struct log_line *above = log_before(reader, distance + 1);
    return slice_starts_with(line->text, "File \"") ||
           (line->indented && above && slice_starts_with(above->text, "File \""));
}

/* Of a library that knows why it is about to abort. */
static bool are_last_words(const struct report *report, struct slice text)
{
    if (!string_equals(report->signal.name, "SIGABRT"))
        return !report->signal.name && slice_starts_with(text, "ERROR STOP");
    vector_for_each (message, &report->messages)
        if (message->origin == MESSAGE_FATAL)
            return false;
    return slice_contains_any(text, WORDS("LLVM ERROR: ", "OMP: Error #", "Fatal error", "FATAL",
                                          "fatal error", "fatal: ", "PANIC: ", ", aborting",
                                          ". Aborting", "Check failed: "));
}

/* When one rank dies, the others complain that they have lost it. */
static bool is_other_ranks(const struct report *report, struct slice text)
{
    struct match match;
    struct number rank = report->process.rank.number;
    return rank.known && pattern_match(text, "[rank%d]:", &match) && match.number[0] != rank.value;
}

static bool is_telling(const struct report *report, struct slice text, size_t distance)
{
    if (is_other_ranks(report, text))
        return false;
    if (tells_of_exhaustion(text))
        return !is_prose(text) && !is_heading(text);
    if (report->kind != KIND_CRASH || distance > NEAR_LINES || is_prose(text) || is_heading(text))
        return false;
    for (const char *const *word = failure_words; *word; word++)
        if (slice_contains_ignoring_case(text, *word))
            return true;
    return false;
}

void context_add_telling_lines(struct log_reader *reader)
{
    struct slice telling[MOST_TELLING_LINES];
    size_t count = 0, seen = 0;
    bool is_adjacent = false;
    const struct log_line *line;
    for (size_t distance = 1;
         seen < FAR_LINES && count < MOST_TELLING_LINES && (line = log_before(reader, distance));
         distance++) {
        struct slice text = utf8_head(line->text, LONGEST_TELLING_LINE);
        if (reader_has_kept(line) || is_debugger_chatter(text) ||
            !is_telling(reader->report, text, ++seen) || is_in_traceback(reader, distance))
            continue;
        is_adjacent |= seen == 1;
        telling[count++] = text;
    }
    bool last_words = is_adjacent && are_last_words(reader->report, telling[0]);
    while (count-- > 0)
        report_add_message(reader->report,
                           count == 0 && last_words ? MESSAGE_FATAL : MESSAGE_NEARBY,
                           telling[count]);
}

/* Pastes lack the last newline too, so a name that a stack would end in is taken to be whole. */
static bool looks_whole(struct slice name)
{
    return strchr(")>]", name.data[name.size - 1]) || slice_ends_with(name, "main") ||
           slice_is_any(name, WORDS("_bootstrap", "_start", "clone", "__clone", "clone3",
                                    "__clone3", "__start_thread", "thread_start"));
}

static void forget_cut_name(struct report *report, struct frame *frame, struct slice line)
{
    const char *name = frame->symbol ?: frame->function;
    if (!name || !*name || !slice_ends_with(line, name) || looks_whole(slice_of(name)))
        return;
    report_add_note(report, "The log ends within a name, after \"%s\".", name);
    frame->function = frame->symbol = NULL;
    report->source.truncated = true;
}

void context_forget_cut_name(struct log_reader *reader)
{
    const struct queued_line *line = queue_at(reader->queue, reader->kept_index);
    if (!line || !line->unterminated)
        return;
    bool reversed = reader->format->innermost_last;
    vector_for_each (thread, &reader->report->threads)
        if (thread->frames.count > 0 &&
            (!reversed || thread == vector_last(&reader->report->threads)))
            forget_cut_name(reader->report,
                            reversed ? thread->frames.items : vector_last(&thread->frames),
                            line->text);
}

struct obituary {
    const char *signal;
    int64_t pid;
    struct slice command;
};

/*
 * How shells put it: "run.sh: line 4: 812 Aborted (core dumped) python3 a.py", "[1]+ Bus error",
 * "zsh: segmentation fault ./a.out", or the description alone.
 */
static bool read_shell_line(struct slice text, struct obituary *obituary)
{
    struct match match;
    if (pattern_find(text, ": line %d: %d %s", &match) ||
        pattern_match(text, "[%d]%_%d %s", &match) || pattern_match(text, "[%d]+ %d %s", &match)) {
        obituary->pid = (int64_t)match.number[1];
        text = match.text[2];
    } else if (pattern_match_any(text, WORDS("[%d]+ %s", "z%w: %s"), &match)) {
        text = match.text[1];
    } else if (!pattern_match_any(text, WORDS("%w%$", "%w %w%$", "%w %w: %d%$", "%s (core dumped)"),
                                  NULL)) {
        return false;
    }
    obituary->signal =
        slice_starts_with(text, "abort") ? "SIGABRT" : signal_name_for_description(text);
    obituary->command = slice_after(text, "(core dumped) ");
    return obituary->signal != NULL;
}

static bool read_launcher_line(struct slice text, struct obituary *obituary)
{
    struct match match;
    if (pattern_find_any(
            text,
            WORDS("with PID %d on node %w exited on signal %d", "Worker (pid:%d) was sent SIG"),
            &match))
        obituary->pid = (int64_t)match.number[0];
    else if (!pattern_find_any(text,
                               WORDS("terminated by signal", "terminated with signal",
                                     "killed by signal", "srun: error: %w: task", "code=dumped",
                                     "EXIT STRING:", "(core dumped)"),
                               NULL))
        return false;
    /* "Terminated" and "Killed" describe signals too. */
    obituary->signal =
        log_signal_mentioned(slice_after(text, " signal")) ?: log_signal_mentioned(text);
    return true;
}

static void obituary_apply(struct report *report, const struct obituary *obituary)
{
    /* A runtime or a handler ends any crash with an abort, which says nothing of how it began. */
    const struct thread *thread = report_failing_thread(report);
    bool unhandled = string_equals(report->source.format, "backtrace") && thread &&
                     thread->frames.count > 0 && !thread->frames.items[0].handler;
    if (!report->signal.name && report->kind == KIND_CRASH &&
        (unhandled || !string_equals(obituary->signal, "SIGABRT")))
        report->signal.name = obituary->signal;
    /* The pid may be a wrapper's, so it does not overrule the log's own. */
    report->process.pid = report->process.pid ?: obituary->pid;
    if (report->process.command.count > 0)
        return;
    struct slice command = obituary->command, word;
    while (slice_take_field(&command, ' ', &word))
        vector_append(&report->arena, &report->process.command, arena_slice(&report->arena, word));
}

bool context_read_obituary(struct log_reader *reader)
{
    reader_resume(reader, OBITUARY_PATIENCE);
    for (const struct log_line *line; (line = log_next(reader)) && !line->opens;) {
        struct obituary obituary = {0};
        struct slice text = slice_head(line->text, LONGEST_TELLING_LINE);
        if (read_shell_line(text, &obituary) || read_launcher_line(text, &obituary)) {
            log_keep(reader, line);
            obituary_apply(reader->report, &obituary);
            return true;
        }
    }
    return false;
}
