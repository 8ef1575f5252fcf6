/*
 * A plain mutex of musl's does not record who holds it, and nor does a read-write lock. But its
 * holder is going to release it. So each thread's code is followed onwards, with its real registers
 * and memory, and the one thread that unlocks it on every path, without having locked it on the
 * way, is taken for its owner. That needs the names of the functions that lock and unlock.
 */
#pragma once

#include "runtimes/futex/futex.h"

/* Gives an inferred owner to those waiters that lack one. Every thread must have been described. */
void musl_find_holders(const struct workspace *workspace, waiter_list *waiters);
