/*
 * The names that identify a stack: what is left when everything that varies between occurrences
 * of one problem is gone. Fingerprints hash them, and grouping compares them.
 */
#pragma once

#include "report/report.h"

/*
 * Innermost first from the frame `first`, or from the top if that is NULL; each name once, which
 * folds any recursion. It leaves out the frames of handlers, abort, the allocator, start-up and a
 * scan; the system's, which differ with the CPU (__memmove_avx512); and those of a runtime or a
 * standard library, which differ with its version and with what it has compiled by then, unless the
 * stack begins in them.
 */
string_list signature_of_frames(struct arena *arena, const frame_list *frames,
                                const struct frame *first, size_t most);

/* The same for a thread that a diagnosis is about, led by the site of its failure (site.h). */
string_list signature_of_thread(struct arena *arena, const struct report *report,
                                const struct thread *thread, size_t most);
