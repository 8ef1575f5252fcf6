/* Learning how a process has ended, for one that is neither its parent nor its tracer. */
#pragma once

#include "base/macros.h"

#include <sys/types.h>

/* A descriptor that becomes readable when the process has ended; or -1, before Linux 5.3. */
int pidfd_of(pid_t pid);

/*
 * The wait status of a process that has ended. Once it is reaped, only Linux 6.15 and later still
 * know it; otherwise this gives 0.
 */
int pidfd_exit_status(int pidfd, pid_t pid);
