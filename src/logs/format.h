/* A log format: the words that give it away, and a parser for its lines.
 *
 * The engine searches raw bytes for every format's markers. On a line that holds one, it asks the
 * format whether an incident opens there, and where the format's own text begins. From what stands
 * before that, and from the lines around, it learns the wrapping, and hands the parser clean lines:
 * text without colours, prefixes or other processes' lines, trimmed, each run of blanks one
 * space, and never empty. That is all that survives a paste from a web page, so a parser that reads
 * this form reads every other.
 *
 * A parser says which lines are its own by keeping them. Those that it does not keep are searched
 * for other incidents afterwards, so it may read past its end:
 *
 *     for (const struct log_line *line = opening; line; line = log_next(reader))
 *         if (read_header(report, line->text) || read_frame(report, line->text))
 *             log_keep(reader, line);
 */
#pragma once

#include "base/slice.h"
#include "report/report.h"

struct log_reader;
struct log_format;

struct log_line {
    struct slice text;
    struct slice prefix; /* what the engine took off its front */
    uint64_t number;     /* from 1; in an export, it counts the messages' lines */
    /*
     * The format that would open an incident here. A parser that keeps lines without recognising
     * them must stop at such a line.
     */
    const struct log_format *opens;
    /* Hints only: a paste may have lost both. */
    bool indented;
    bool after_blank;
};

struct log_format {
    const char *name; /* the value of source.format */

    /*
     * Literal text, at least one piece of which is in every opening line; ends with NULL. Markers
     * are sought before any unwrapping, so they have three bytes or more, and no tab, run of spaces
     * or character that JSON or HTML escapes ("'<>&\). The rarer in ordinary logs, the faster.
     */
    const char *const *markers;

    /*
     * Where the format's own text begins in a line that holds one of its markers, or NULL if no
     * incident opens there. The line still has its prefix. Nothing from the returned position on is
     * ever taken for wrapping. Must take linear time.
     */
    const char *(*opens)(struct slice line);

    /*
     * Fills the report from the opening line, which begins where `opens` said and is already kept,
     * and from those after it. Returns false if this was no incident after all. The engine sets
     * `source`, adds telling lines from just before as messages, and reads a shell's last word.
     */
    bool (*parse)(struct log_reader *reader, const struct log_line *opening, struct report *report);

    /* How many lines in a row may go unkept before the incident is taken to have ended. */
    unsigned patience;

    /*
     * A debugger, the kernel or another process writes it, so a pid in the prefix of its lines is
     * not that of the process which it describes.
     */
    bool from_outside;

    /* The process aborts after it, so a handler or a debugger may then describe the same death. */
    bool precedes_abort;

    /*
     * It tells of a distributed job, so it belongs with what the job's other processes print. Its
     * report may be of KIND_UNKNOWN: no incident, but an addition to one.
     */
    bool tells_of_job;

    /* It lists the innermost frame last, so that is the one which the end of a log may cut. */
    bool innermost_last;

    /* The parser gives a finished report, to which the engine adds and joins nothing. */
    bool complete;

    /*
     * Optional, for lines that were run together: the length of the first of the format's lines in
     * `text`, which is all of it as a rule. The engine hands over the rest as the next line.
     */
    size_t (*first_line_length)(struct slice text);

    /*
     * Optional: whether `later`, found soon after `earlier` and in this format too, is more of the
     * same incident. Pieces in different formats are the business of logs/join/join.h.
     */
    bool (*continues)(const struct report *earlier, const struct report *later);

    /*
     * Optional: adds to `later` what a comparison shows with the snapshot before it, which is in
     * this format too and stays a report of its own.
     */
    void (*compare)(const struct report *earlier, struct report *later);
};

/*
 * The next line, valid until the next call. NULL once the incident must have ended: at the end of
 * the input, when a pipe falls silent, when the format's patience is spent, or when the line before
 * opens an incident and was not kept.
 */
const struct log_line *log_next(struct log_reader *reader);

/* Makes log_next return its last line once more, for a loop that has read one too many. */
void log_unread(struct log_reader *reader);

/* Claims a line for this incident: the last from log_next, or any from log_before. */
void log_keep(struct log_reader *reader, const struct log_line *line);

/*
 * The line that stands `distance` lines before the opening one, from 1. NULL past the start of the
 * input, an earlier incident or the engine's memory of about 200 lines. These lines and the opening
 * one stay valid until the parser returns.
 */
const struct log_line *log_before(struct log_reader *reader, size_t distance);

/*
 * The line `distance` lines before the opening one, whoever wrote or kept it, and with its prefix.
 * For what holds of a whole log, such as a version. Empty past the engine's memory; valid until the
 * next log_next.
 */
struct slice log_any_before(const struct log_reader *reader, size_t distance);
