/*
 * What a thread holds and waits for in CPython's terms: the GIL, a Lock or RLock, the end of
 * another thread, or one of the objects of waits.h. A wait counts only while the thread sleeps in
 * the kernel on that very lock, so that a lock which is merely changing hands never closes a cycle.
 */
#pragma once

#include "runtimes/cpython/state.h"

void cpython_describe_locks(struct cpython_state *state, const struct stack *stack,
                            struct thread *thread);
