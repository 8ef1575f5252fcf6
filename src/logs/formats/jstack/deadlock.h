/*
 * The "Found one Java-level deadlock" sections at the end of a thread dump. They repeat threads
 * and stacks, may list bystanders, and call threads only by name, which need not be unique. But
 * without `jstack -l` they alone say who holds a java.util.concurrent lock, and people often paste
 * nothing else.
 */
#pragma once

#include "report/report.h"

struct deadlock_entry {
    const char *waiter, *holder; /* names */
    struct lock lock;
    size_t thread; /* the waiter's index in the report */
};

/* Start with a zeroed one. */
struct deadlock_section {
    enum { DEADLOCK_NONE, DEADLOCK_ENTRIES, DEADLOCK_STACKS } part;
    VECTOR(struct deadlock_entry) entries; /* of the current deadlock */
    size_t stacks_seen;
    size_t deadlock_count;
};

/*
 * Whether the line belongs to such a section, stack lines aside. It sets `*thread` to the thread
 * that the next stack lines should go to, or to NULL where the report has them already.
 */
bool deadlock_section_read(struct deadlock_section *section, struct report *report,
                           struct slice line, struct thread **thread);

/* Gives the holders of the current deadlock their locks. */
void deadlock_section_finish(struct deadlock_section *section, struct report *report);
