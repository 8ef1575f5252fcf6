/* A few system calls, in the form in which the supervisor's parts keep wanting them. */
#pragma once

#include "base/clock.h"

#include <poll.h>
#include <signal.h>
#include <time.h>

static inline sigset_t signal_set_of(int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    return only;
}

/* `how` is SIG_BLOCK or SIG_UNBLOCK. */
static inline void signal_mask_one(int how, int number)
{
    sigset_t only = signal_set_of(number);
    sigprocmask(how, &only, NULL);
}

static inline struct timespec clock_timespec(int64_t ms)
{
    return (struct timespec){ms / SECOND_MS, ms % SECOND_MS * 1000 * 1000};
}

/* Also true at the end of the input. */
static inline bool socket_await_input(int socket, int timeout_ms)
{
    return TEMP_FAILURE_RETRY(poll(&(struct pollfd){socket, POLLIN, 0}, 1, timeout_ms)) > 0;
}
