/* A panic of Go or Rust: the program's own account of why it gave up. */
#pragma once

#include "report/value.h"

/*
 * The first one, where a second followed from it. A runtime's fatal error that no code can recover
 * from, such as Go's "concurrent map writes", is a fatal message and no panic.
 */
struct panic {
    const char *message; /* without "panic: "; several lines are joined by spaces */
    const char *file;    /* where it was raised, if the runtime says that apart from the stack */
    int64_t line;
};

static inline bool panic_is_known(const struct panic *panic)
{
    return panic->message || panic->file;
}

extern const struct record panic_record;
