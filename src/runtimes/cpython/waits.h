/*
 * Waits that are written in Python. A queue, a future and an event all sleep on a private lock, or
 * await a private future, which would mean nothing to the reader: the object is `self` in the
 * frames further out.
 */
#pragma once

#include "runtimes/cpython/state.h"

/* What the innermost frames wait on. Its kind is NULL if they are not those of a known wait. */
struct lock cpython_object_wait(struct cpython_state *state, struct cpython_waiter waiter);

/* What a suspended task waits for. Its kind is NULL if it is ready to run, or that is not known. */
struct lock cpython_task_wait(struct cpython_state *state, const struct cpython_task *task);
