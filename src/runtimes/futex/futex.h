/*
 * Every lock of a C library ends in a futex call. The memory around the futex word, and libc's
 * frames above the call, tell which kind of lock it is and who holds it.
 */
#pragma once

#include "runtimes/runtime.h"

#define JOIN_KIND "thread join"

enum {
    LOCK_CONTENDED = 2, /* the value of a plain lock's word while threads wait for it */
    WAIT_DEPTH = 5,
    THREAD_ID_LIMIT = 4 * 1024 * 1024,
};

/* A thread that is blocked in a futex call. */
struct futex_wait {
    struct target *target;
    struct report *report;
    const struct stack *stack;
    uint64_t address;
    int operation;
    uint32_t expected; /* the word's value when the wait began */
    bool private, timed;
    const char *symbols[WAIT_DEPTH]; /* of the innermost frames that are libc's; or NULL */
};

/* What such a thread waits for. */
struct waiter {
    size_t thread; /* an index into the report's threads */
    uint64_t address;
    struct lock lock;   /* its kind is NULL for what has no owner */
    const char *object; /* and this is then what it is, in words */
    enum wait_class object_class;
    bool lacks_owner;    /* one thread of this process holds it, and it does not say which */
    bool owner_inferred; /* from the thread's own stack, since the lock records none */
    bool aborted;        /* that stack shows the allocator giving up on a corrupt heap */
};
typedef VECTOR(struct waiter) waiter_list;

/* False unless the stack's thread is in a futex call. */
bool futex_wait_read(const struct workspace *workspace, const struct stack *stack,
                     struct futex_wait *wait);

/* Whether one of the wait's symbols contains this. */
bool futex_wait_is_in(const struct futex_wait *wait, const char *part);

/* Records that the wait is for a lock at `address`, and returns it for its owner to be set. */
struct lock *waiter_set_lock(struct waiter *waiter, const struct futex_wait *wait,
                             enum wait_class class, const char *kind, uint64_t address);

/* By libc's frames: a condition variable or the like, which is no edge in the wait graph. */
bool futex_read_ownerless(const struct futex_wait *wait, struct waiter *waiter);

/* "stdout", or the file that a stream with this descriptor is open on. */
const char *futex_stream_name(const struct futex_wait *wait, uint32_t descriptor);

/* How many frames from `first` on are libc's own. */
size_t stack_libc_frames(const struct target *target, const struct stack *stack, size_t first);
