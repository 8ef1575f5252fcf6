/*
 * One line on standard error that says how far long work has come. It appears only on a terminal,
 * and only once the work has lasted half a second. Any thread may call these functions, as often
 * as it likes.
 */
#pragma once

#include "base/macros.h"

PRINTF_LIKE(1) void progress_show(const char *format, ...);

/* Lets the next line show at once, for work that may have no later chance to show one. */
void progress_skip_delay(void);

/* Removes the line, before other output and when the work is done. */
void progress_clear(void);
