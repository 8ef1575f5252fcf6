/*
 * The locks that glibc takes for itself, such as an arena's or the time zone's, record no owner.
 * One case can be proved from a stack: a signal handler has called back into the very code that
 * the signal interrupted.
 */
#pragma once

#include "runtimes/futex/futex.h"

/* Returns false if the wait is for something else. */
bool glibc_read_inner_lock(const struct futex_wait *wait, struct waiter *waiter);

/* Whether the thread is running inside the allocator, and so may hold any arena. */
bool glibc_is_allocating(const struct target *target, const struct stack *stack);
