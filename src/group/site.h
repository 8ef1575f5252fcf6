/*
 * Where a thread failed or is stuck. The innermost frames do not always tell: all panics end in the
 * same few functions, and all hangs in the same few waits. Stacks with different sites are
 * different problems, whatever else they share.
 */
#pragma once

#include "report/report.h"

struct site {
    const struct frame *frame; /* NULL if there is none to choose */
    const char *name;          /* "parse_header", "main (etl.py) > join (queue.py)" */
};

/* For the subject of the report's diagnosis, or a thread of its cycle. */
struct site site_of_thread(struct arena *arena, const struct report *report,
                           const struct thread *thread);

/* The condition of the assert() that failed, or NULL. Not every report of that failure has it. */
const char *site_condition(struct arena *arena, const struct report *report);

/* Whether it is the user's or an installed library's, and so can be a site. */
static inline bool frame_is_of_application(const struct frame *frame)
{
    return frame->role == ROLE_USER || frame->role == ROLE_LIBRARY;
}
