/*
 * Every lock of glibc's ends in a futex call. These read the lock around the futex word, and the
 * frames above the call, to tell which kind it is and who holds it.
 */
#pragma once

#include "runtimes/runtime.h"

/* A thread that is blocked in a futex call. */
struct futex_wait {
    struct target *target;
    struct report *report;
    const struct stack *stack;
    uint64_t address;
    int operation;
    uint32_t expected; /* the word's value when the wait began */
    bool private, timed;
};

/* The value of a plain lock's word while threads wait for it. */
enum { LOCK_CONTENDED = 2 };

/* Whether one of the innermost frames has one of the WORDS in its symbol. */
bool futex_wait_is_in(const struct futex_wait *wait, const char *const *parts);

/* A lock at `address`, under the name of the variable that holds it. */
struct lock futex_wait_lock(const struct futex_wait *wait, const char *kind, uint64_t address);

/* Each returns false if the wait is for something else. */
bool glibc_read_mutex(const struct futex_wait *wait, struct lock *lock);
bool glibc_read_rwlock(const struct futex_wait *wait, struct lock *lock);
bool glibc_read_join(const struct futex_wait *wait, struct lock *lock);
bool glibc_read_stream_lock(const struct futex_wait *wait, struct lock *lock);
