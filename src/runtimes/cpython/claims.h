/* Who holds a lock, a semaphore or a pool's connections, as far as `with` blocks show it. */
#pragma once

#include "runtimes/cpython/state.h"

/* Names the owner of a plain lock, if exactly one thread or task is inside a block on it. */
void cpython_find_claimant(struct cpython_state *state, struct cpython_waiter waiter,
                           uint64_t object, struct lock *lock);

/* Says what re-entered the lock, if its owner is the waiter. */
void cpython_find_reentry(struct cpython_state *state, struct cpython_waiter waiter,
                          uint64_t object, struct lock *lock);

/* Records a place for each block on the semaphore. */
void cpython_list_permits(struct cpython_state *state, uint64_t semaphore, const struct lock *lock);

/* Records a place for each block on something that the pool has lent. False if there is none. */
bool cpython_list_borrowers(struct cpython_state *state, uint64_t pool, const struct lock *lock);
