/*
 * The names that identify a stack: what is left when everything that varies between occurrences
 * of one problem is gone. Fingerprints hash them, and grouping compares them.
 */
#pragma once

#include "base/buffer.h"
#include "report/report.h"

/*
 * Innermost first from the frame `first`, or from the top if that is NULL; each name once, which
 * folds any recursion. It leaves out the frames of handlers, abort, the allocator, start-up and a
 * scan; the system's, which differ with the CPU (__memmove_avx512); and a runtime's, which differ
 * with what it has compiled by then, unless the stack begins in them. Names lose their template
 * arguments and generated numbers. A frame without one stands as its module and offset.
 */
string_list signature_of_thread(struct arena *arena, const struct thread *thread,
                                const struct frame *first, size_t most);

/* Adds text with each number in it, decimal or hex, replaced by "N". */
void signature_add_without_numbers(struct buffer *out, struct slice text);
