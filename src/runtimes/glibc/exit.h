/* glibc's list of the functions that exit() runs. */
#pragma once

#include "runtimes/crash.h"

/* The static object whose destructor the failing thread is in, as the process exits; or 0. */
uint64_t glibc_dying_object(const struct crash *crash);
