/*
 * Unwinds Go's frames. C and the scheduler run on a thread's own stack, and Go code on its
 * goroutine's, so a walk crosses between the two at each call from one to the other.
 */
#pragma once

#include "runtimes/go/process.h"

/* As the `step` of runtimes/runtime.h. */
bool go_step(struct go *go, const struct stack *stack, struct registers *registers);
