/* A report's threads with the equal ones together, and those that matter first. */
#pragma once

#include "report/report.h"

enum importance {
    IMPORTANCE_FAILING, /* it crashed, is deadlocked, or is what the verdict is about */
    IMPORTANCE_HOLDER,  /* it holds a lock that another thread waits for */
    IMPORTANCE_WAITER,  /* it waits for a lock */
    IMPORTANCE_ACTIVE,  /* it runs, or is in the user's code */
    IMPORTANCE_IDLE,    /* it waits for work, or has no stack */
};

/* Threads with the same stack, waiting for the same thing. */
struct thread_set {
    VECTOR(const struct thread *) threads;
    enum importance importance;
    bool in_own_code; /* of sets that are equally important, these come first */
};
typedef VECTOR(struct thread_set) thread_sets;

/* Unless `full`, the stacks of a set may differ in internal frames that would not be shown. */
thread_sets thread_sets_build(struct arena *arena, const struct report *report, bool full);

/* Whether it is native code of an interpreter or a virtual machine. */
bool frame_is_runtime_internal(const struct frame *frame);

/* Adds to a hash what makes a frame the same as another thread's. */
uint64_t frame_hash(uint64_t hash, const struct frame *frame);

/* Whether a thread is asleep, as far as its state, its system call or its top frame show. */
bool thread_is_waiting(const struct thread *thread);
