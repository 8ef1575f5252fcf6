/* Go's frames, by its own table. */
#pragma once

#include "runtimes/go/process.h"

/* go_function_at, for the addresses that many goroutines stand at. NULL if the code is not Go's. */
const struct go_function *go_function_of(struct go *go, uint64_t address);

/* The function of a stack's native frame, and the address to look up in it. False if it is C's. */
bool go_frame_function(struct go *go, const struct stack *stack, size_t index,
                       struct go_function *function, uint64_t *address);

/* The first frame that is one of these functions, or `frames.count`. */
size_t go_find_frame(struct go *go, const struct stack *stack, const char *const *names);

void go_add_frames(struct go *go, struct stack *stack);
