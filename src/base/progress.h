/*
 * One line on standard error that says how far long work has come. It appears only on a terminal,
 * and only once the work has lasted half a second. Any thread may call these functions, as often
 * as it likes.
 */
#pragma once

#include "base/macros.h"

PRINTF_LIKE(1) void progress_show(const char *format, ...);

/* Removes the line, before other output and when the work is done. */
void progress_clear(void);
