/*
 * A function that can fail returns false (or NULL, or -1) and fills in a struct error with one
 * line for the user. Whoever knows what the failure means prints it, with complain().
 */
#pragma once

#include "base/macros.h"

struct error {
    char message[512];
};

/* Each returns false, for `return error_set(...)`. The error may be NULL. */
PRINTF_LIKE(2) bool error_set(struct error *error, const char *format, ...);
/* Adds ": " and the text of errno. */
PRINTF_LIKE(2) bool error_set_errno(struct error *error, const char *format, ...);
/* Puts what was being done, and ": ", in front of the message. */
PRINTF_LIKE(2) bool error_add_context(struct error *error, const char *format, ...);

/* Writes "inquest: ..." to standard error as one line, with control characters escaped. */
PRINTF_LIKE(1) void complain(const char *format, ...);
