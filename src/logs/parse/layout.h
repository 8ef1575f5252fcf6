/*
 * Many crash handlers print the same things in different words: a line that names the signal, a few
 * facts, and numbered frames. Such a format is a table of its lines, and needs no parser:
 *
 *     static const struct layout lua_layout = {
 *         .lines = LINES({LINE_OPENS, "lua: caught signal %d", {SLOT_SIGNAL}},
 *                        {LINE_FACT, "address 0x%x", {SLOT_FAULT_ADDRESS}},
 *                        {LINE_FRAME, "#%d %w in %w", {SLOT_POSITION, SLOT_SYMBOL, SLOT_MODULE}}),
 *     };
 *     DEFINE_LAYOUT_FORMAT(lua, .name = "backtrace", .markers = WORDS("lua: caught"));
 *
 * Patterns are those of logs/parse/pattern.h. An opening one may begin anywhere in its line, and so
 * may any other after "...". A line states every fact that it fits, and is besides the first of the
 * other sorts that it fits. Ranks that share a stream each print the opening line: until the first
 * frame, that is one incident.
 */
#pragma once

#include "logs/format.h"

enum line_sort {
    LINE_OPENS = 1,
    LINE_FACT,
    LINE_PREFIX, /* a fact in what a logger puts before each line; may begin at any word of that */
    LINE_REASON, /* last words, anywhere in the few lines before an abort, whatever their prefix */
    LINE_FRAME,
    LINE_PLACE,  /* says more of the frame before it */
    LINE_THREAD, /* another thread's frames follow */
    LINE_FAILING_THREAD,
    LINE_ASIDE, /* the frames that follow are no stack */
    LINE_STACK, /* those that follow are one, unless the thread has its stack already */
    LINE_END,
};

/* Where a field of the pattern belongs. */
enum slot {
    SLOT_IGNORED,
    SLOT_PID,
    SLOT_SIGNAL,      /* its number, name or description */
    SLOT_SIGNAL_CODE, /* its number or description */
    SLOT_SENDER,
    SLOT_FAULT_ADDRESS, /* a field that is no number, such as "(nil)", is 0 */
    SLOT_ACCESS,
    SLOT_PROGRAM_COUNTER,
    SLOT_LAST_WORDS,
    SLOT_REMARK,
    SLOT_VERSION,
    SLOT_CORE_DUMP, /* the path of one that was written */
    SLOT_THREAD_ID,
    SLOT_THREAD_NAME,

    SLOT_POSITION, /* a frame whose number does not rise is a repetition, and is left out */
    SLOT_SYMBOL,
    SLOT_CALL, /* source text that begins with the function's name */
    SLOT_ADDRESS,
    SLOT_MODULE,
    SLOT_FILE,
    SLOT_LINE,
    SLOT_INLINED,      /* any field: the frame is inlined into the next */
    SLOT_NATIVE_FRAME, /* as backtrace_symbols() prints one; the row fits only if it is */
};

enum { SLOT_LIMIT = 7 };

struct line_form {
    enum line_sort sort;
    const char *pattern;
    enum slot slots[SLOT_LIMIT];
    const char *signal, *code;  /* that the line implies */
    enum message_origin quoted; /* if given, all that the pattern matches is a message */
};

#define LINES(...) ((const struct line_form[]){__VA_ARGS__, {0}})

struct layout {
    const char *product;    /* the runtime or the server that it shows, and SLOT_VERSION's */
    enum language language; /* of all its frames, where they do not show it */
    bool snapshot;          /* it describes a living process */
    bool single_line;       /* every opening line is an incident of its own */
    const struct line_form *lines;

    /* Optional. In its place, the handler's frames are marked by log_mark_handler(). */
    void (*finish)(struct report *report, struct thread *failing);
};

const char *layout_opens(const struct layout *layout, struct slice line);
bool layout_parse(const struct layout *layout, struct log_reader *reader,
                  const struct log_line *opening, struct report *report);

/* Defines ID_format by ID_layout. The other arguments are more of its fields. */
#define DEFINE_LAYOUT_FORMAT(id, ...)                                                              \
    static const char *id##_opens(struct slice line)                                               \
    {                                                                                              \
        return layout_opens(&id##_layout, line);                                                   \
    }                                                                                              \
    static bool id##_parse(struct log_reader *reader, const struct log_line *opening,              \
                           struct report *report)                                                  \
    {                                                                                              \
        return layout_parse(&id##_layout, reader, opening, report);                                \
    }                                                                                              \
    const struct log_format id##_format = {.opens = id##_opens, .parse = id##_parse, __VA_ARGS__}
