/*
 * The names that identify a stack: what is left when everything that varies between occurrences
 * of one problem is gone. Fingerprints hash them, and grouping compares them.
 */
#pragma once

#include "base/buffer.h"
#include "report/report.h"

/*
 * Innermost first, without the frames of handlers, abort, the allocator, start-up or a scan, with
 * each recursion once, and without template arguments or the numbers in generated names. A frame
 * without a name stands as its module and offset.
 */
string_list signature_of_thread(struct arena *arena, const struct thread *thread, size_t most);

/* One frame's part in a signature, or NULL if it has none. */
const char *signature_of_frame(struct arena *arena, const struct frame *frame);

/* Adds text with each number in it, decimal or hex, replaced by "N". */
void signature_add_without_numbers(struct buffer *out, struct slice text);
