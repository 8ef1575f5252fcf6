/* A thread that waits in pthread_once, or std::call_once, for another's initializer to return. */
#pragma once

#include "runtimes/futex/futex.h"

bool glibc_read_once(const struct workspace *workspace, const struct futex_wait *wait,
                     struct waiter *waiter);
