/*
 * The dates that runtimes and loggers print, as RFC 3339:
 *
 *     Wed Nov 19 10:58:56 2025 UTC        2019/11/05 at 23:34:42:109
 *     2015-07-06 11:34:49.461 -0700       2025-03-04T09:00:01.0000001Z
 *
 * A time gets a zone only if the log names one that has a single meaning.
 */
#pragma once

#include "base/arena.h"

/* The first date with a year and a time in the text, or NULL. */
const char *timestamp_read(struct arena *arena, struct slice text);

enum moment_kind {
    MOMENT_UNKNOWN,
    MOMENT_RELATIVE, /* good only for comparing with others of its log: the year is missing, say */
    MOMENT_LOCAL,    /* in a zone that the log does not name */
    MOMENT_UTC,
};

/* When a line was logged, exactly enough to put lines in order. */
struct moment {
    int64_t ns; /* since 1970 */
    enum moment_kind kind;
};

/* The date with which the text begins, or its number of seconds or of their thousandths. */
struct moment moment_parse(struct slice text);

/* The same, near the start of a line. */
struct moment moment_of_line(struct slice line);

/* As RFC 3339, or NULL if that would take a guess. */
const char *moment_format(struct arena *arena, struct moment moment);
