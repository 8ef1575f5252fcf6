/* Owners that no lock records, but that follow from all the threads' waits together. */
#pragma once

#include "runtimes/futex/futex.h"

/*
 * The allocator has paths that take no lock, so an interrupted one holds it for sure only if it was
 * aborting, or if no thread is `allocating`. All who wait for that lock then wait for its thread.
 */
void owners_settle_inferred(waiter_list *waiters, bool allocating);

/*
 * A read-write lock only counts its readers. If every thread of the process waits for a lock, the
 * readers are among them; where there are just as many threads, those are the readers.
 */
void owners_find_readers(const waiter_list *waiters, struct report *report);
