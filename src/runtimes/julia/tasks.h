/*
 * Julia's threads and tasks. Each task has a stack of its own. One task is on each thread, even on
 * an idle one, and the report shows it as that thread; the others are suspended.
 */
#pragma once

#include "runtimes/julia/process.h"

void julia_threads_read(struct julia *julia);

/* NULL for a task's stack, and for a thread that Julia does not know. */
const struct julia_thread *julia_thread_of(const struct julia *julia, const struct stack *stack);

/* The task that owns a stack, or 0. */
uint64_t task_of(const struct julia *julia, const struct stack *stack);

/* The id by which the report knows a task: that of its thread, if it is on one. */
int64_t task_id(const struct julia *julia, uint64_t task);

bool task_has_ended(const struct julia *julia, uint64_t task);

/* Hands each suspended task to the capture. */
void tasks_list(struct julia *julia);
