/*
 * mallocng, musl's allocator since 1.2.1, prints nothing when it finds its heap damaged. It faults
 * on purpose, in a function that has no name once it is stripped.
 */
#pragma once

#include "runtimes/runtime.h"

/* Fills the report's `heap` if frame `faulted` of the stack, which took SIGSEGV, is the
 * allocator's. */
void musl_examine_fault(struct target *target, const struct stack *stack, size_t faulted,
                        struct report *report);
