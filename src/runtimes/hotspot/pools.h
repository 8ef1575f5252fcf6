/* Waits for one of several places: an executor's workers, a pool's connections, the carriers. */
#pragma once

#include "runtimes/hotspot/vm.h"

/* Each takes the waiter's java.lang.Thread, and gives a lock whose kind is NULL if it is not so. */

/* It is parked on a future whose job is still in the queue of a ThreadPoolExecutor. */
struct lock executor_wait(struct vm *vm, uint64_t waiter, const struct thread *thread,
                          uint64_t blocker);

/* It waits inside a pool that has lent connections to threads. `thread` has its frames. */
struct lock pool_wait(struct vm *vm, uint64_t waiter, const struct thread *thread);

/* It is a virtual thread that is ready to run. */
struct lock carrier_wait(struct vm *vm, uint64_t waiter);
