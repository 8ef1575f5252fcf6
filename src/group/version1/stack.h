/* Which frames of a stack version 1 hashed, and how it spelled them. Frozen, like names.h. */
#pragma once

#include "base/buffer.h"
#include "report/report.h"

/* Each may return NULL. */
const struct frame *v1_user_frame(const struct thread *thread);
/* The frame that a title named, and with which a fingerprint began. */
const struct frame *v1_title_frame(const struct report *report, const struct thread *thread);
/* The same for a busy loop: the innermost frame of the user's that every sample had. */
const struct frame *v1_steady_frame(const struct thread *thread);

/* From the frame `first`, or from the top if that is NULL. */
string_list v1_names(struct arena *arena, const struct thread *thread, const struct frame *first,
                     size_t most);

void v1_add_without_numbers(struct buffer *out, struct slice text);
