/* The insides of musl's locks, which have been the same since 1.2.1. */
#pragma once

#include "runtimes/futex/futex.h"

/* False if the wait is for nothing of musl's. */
bool musl_read_wait(const struct futex_wait *wait, struct waiter *waiter);
