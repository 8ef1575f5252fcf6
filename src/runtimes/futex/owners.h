/* The owners of locks: those that a lock records, and those that follow from all the waits. */
#pragma once

#include "runtimes/futex/futex.h"

/* For a lock that has its owner's id in it. The owner may be gone, or in another process. */
void owners_set(const struct target *target, pid_t inner_id, bool between_processes,
                struct lock *lock);

/*
 * The allocator has paths that take no lock, so an interrupted one holds it for sure only if it was
 * aborting, or if no thread is `allocating`. All who wait for that lock then wait for its thread.
 */
void owners_settle_inferred(waiter_list *waiters, bool allocating);

/* Gives each waiter's thread its wait, named after its variable, and each owner what it holds. */
void owners_report(const struct workspace *workspace, waiter_list *waiters);
