/* The locks that record their owner. Each returns false if the wait is for another kind. */
#pragma once

#include "runtimes/futex/futex.h"

bool glibc_read_mutex(const struct futex_wait *wait, struct waiter *waiter);
bool glibc_read_rwlock(const struct futex_wait *wait, struct waiter *waiter);
bool glibc_read_join(const struct futex_wait *wait, struct waiter *waiter);
bool glibc_read_stream_lock(const struct futex_wait *wait, struct waiter *waiter);
