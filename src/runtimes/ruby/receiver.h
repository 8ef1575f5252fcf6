/* A Mutex or a Queue has no name of its own, so it takes the one by which the waiting code knows
 * it. */
#pragma once

#include "runtimes/ruby/frames.h"

/* A variable or constant, in the report's arena; or NULL. */
char *ruby_name_receiver(struct ruby *ruby, const struct ruby_frames *frames, uint64_t object);

/* The value of a variable of the frame's own scope, or 0. */
uint64_t ruby_local(struct ruby *ruby, const struct ruby_frame *frame, struct slice name);
