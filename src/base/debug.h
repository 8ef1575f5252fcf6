/*
 * The trace of `--debug`: one line on standard error for each decision that a heuristic makes,
 * with its reason.
 *
 *     debug("owner", "thread %d is taken to read rwlock %s: it is the only candidate", id, name);
 *
 * The arguments are not evaluated while the trace is off. The trace is not masked as reports are,
 * so it gives names and numbers, and never the values of a program's variables or its messages.
 */
#pragma once

#include "base/macros.h"

extern bool debug_enabled;

#define debug(topic, ...) (debug_enabled ? debug_write(topic, __VA_ARGS__) : (void)0)

PRINTF_LIKE(2) void debug_write(const char *topic, const char *format, ...);
