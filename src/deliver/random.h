/* Numbers that differ between forked workers, and between containers that start alike. */
#pragma once

#include "base/clock.h"

#include <sys/random.h>

static inline uint32_t random_number(void)
{
    uint32_t number;
    if (getrandom(&number, sizeof number, GRND_NONBLOCK) == sizeof number)
        return number;
    return (uint32_t)clock_epoch_ms() ^ (uint32_t)getpid() << 16;
}
