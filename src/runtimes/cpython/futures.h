/* Who must complete a future of concurrent.futures: a worker of an executor, or an event loop. */
#pragma once

#include "runtimes/cpython/state.h"

/*
 * Gives a wait for the future its owner; or, if its job is still queued, makes it a wait for that
 * executor. `caller` is the index of the waiter's frame that asked for the result.
 */
void cpython_explain_future(struct cpython_state *state, struct cpython_waiter waiter,
                            size_t caller, uint64_t future, struct lock *lock);

/* The same for a wait that any of several futures ends, if all are queued in one executor. */
void cpython_explain_futures(struct cpython_state *state, struct cpython_waiter waiter,
                             size_t caller, uint64_t futures, struct lock *lock);
