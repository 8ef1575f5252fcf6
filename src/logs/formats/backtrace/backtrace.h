/* Stacks that a crash handler took with backtrace() or its like, with a header or without. */
#pragma once

#include "logs/format.h"

/* Reads a stack into the thread, from `line` on, and leaves the first line after it unread. */
void backtrace_read_frames(struct log_reader *reader, const struct log_line *line,
                           struct report *report, struct thread *thread, bool announced);
