/*
 * What a Julia task waits for: a ReentrantLock, another task, a channel or some other condition.
 * And what a thread waits for when a garbage collection cannot start.
 */
#pragma once

#include "runtimes/julia/process.h"

/* Sets `waits_for`, `holds` and a task's state. */
void julia_waits_describe(struct julia *julia, const struct stack *stack, struct thread *thread);
