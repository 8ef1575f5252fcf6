/* Locks on files, taken with flock() or fcntl(): the kernel lists who holds and who awaits each. */
#pragma once

#include "report/report.h"
#include "target/target.h"

/*
 * Sets `waits_for` of the report's thread at `index`, which is blocked on a lock of `descriptor`.
 * Where processes wait for each other's locks in a ring, the others join the report's threads, each
 * with its `pid`, so that the cycle is there to be found.
 */
void file_lock_record(const struct target *target, int descriptor, struct report *report,
                      size_t index);
