/* How frames, threads and locks are called in a sentence or a table. Results live in the arena. */
#pragma once

#include "base/buffer.h"
#include "report/report.h"

/* The function, with long template arguments cut to "<…>"; or "libfoo.so+0x1a2b"; or an address. */
const char *label_function(struct arena *arena, const struct frame *frame);
/* "molecule.cpp:11", or NULL. A file that every package has comes with its folder. */
const char *label_place(struct arena *arena, const struct frame *frame);
/* "numpy 2.3.1", "the JVM", or NULL. */
const char *label_package(struct arena *arena, const struct frame *frame);
/* `thread "main"`, `thread 4182` or `task 0x7f31c2a01000`; a name that others share gets its id. */
const char *label_thread(struct arena *arena, const struct report *report,
                         const struct thread *thread);
/* "pthread mutex cache_lock", "Java monitor shop.Stock", "the GIL". */
const char *label_lock(struct arena *arena, const struct lock *lock);

/* A function's name without template arguments, as grouping compares it. */
void name_add_without_templates(struct buffer *out, const char *function, const char *filler);
/* The lock of one link in a deadlock, with its id if another there has the same name. */
const char *label_cycle_lock(struct arena *arena, const struct diagnosis *diagnosis, size_t index);
