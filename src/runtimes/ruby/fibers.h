/*
 * Suspended fibers. Ruby keeps no list of them. But each has a mapping of its own, with the VM's
 * stack at the top and the machine's below it; and a thread points to the fiber that it began as.
 */
#pragma once

#include "runtimes/ruby/threads.h"

struct ruby_fiber {
    uint64_t address, context;
    const struct ruby_thread *thread;
    struct ruby_frames frames;
};

struct ruby_fibers {
    VECTOR(struct ruby_fiber *) list; /* in the scratch arena */
    struct map by_address, by_owner;  /* the latter by what a mutex records of its owner */
};

void ruby_fibers_read(struct ruby *ruby, const struct ruby_threads *threads,
                      struct ruby_fibers *fibers);
void ruby_fibers_free(struct ruby_fibers *fibers);

/* Both give NULL unless it is a suspended one. A fiber's address is its id in the report. */
const struct ruby_fiber *ruby_fiber_at(const struct ruby_fibers *fibers, uint64_t address);
const struct ruby_fiber *ruby_fiber_holding(struct ruby *ruby, const struct ruby_fibers *fibers,
                                            uint64_t mutex);
