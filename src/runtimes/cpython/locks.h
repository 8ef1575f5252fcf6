/*
 * What a thread holds and waits for in CPython's terms: the GIL, a Lock or RLock, or the end of
 * another thread. A wait counts only while the thread sleeps in the kernel on that very lock, so
 * that a lock which is merely changing hands never closes a cycle.
 */
#pragma once

#include "runtimes/cpython/threads.h"

void cpython_describe_locks(struct cpython *python, const struct cpython_threads *threads,
                            const struct stack *stack, struct thread *thread);
