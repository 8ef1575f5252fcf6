/* All that is read of a Ruby at one stop. */
#pragma once

#include "runtimes/holders.h"
#include "runtimes/ruby/fibers.h"

struct ruby_state {
    struct ruby ruby;
    struct ruby_threads threads;
    struct ruby_fibers fibers; /* read when a thread is first described */
    bool fibers_read;
    struct loans loans;
};
