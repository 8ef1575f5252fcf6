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
