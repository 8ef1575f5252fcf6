/* What a thread waits for, and holds. wait.c describes each field for the JSON Schema. */
#pragma once

#include "report/value.h"

enum owner_state {
    OWNER_UNKNOWN, /* or simply a thread of this report */
    OWNER_EXITED,
    OWNER_LOST_IN_FORK,
    OWNER_OTHER_PROCESS,
};

/*
 * Anything that a thread can wait for. The wait-for graph has an edge from a waiter to each
 * thread that `holds` a lock with the same id, and to the thread whose id is `owner`.
 */
struct lock {
    const char *kind; /* words for people: "pthread mutex", "GIL", "Java monitor", "channel" */
    const char *id;   /* unique in the report; usually an address in hex */
    const char *name; /* a variable, a class or a file */
    int64_t owner;    /* a thread's id; with OWNER_OTHER_PROCESS, a pid */
    enum owner_state owner_state;
    bool shared; /* held or wanted for reading, so readers do not block each other */
    bool timed;  /* the wait gives up by itself, so it proves no deadlock */
};

/* The system call in which a thread is blocked, and what that call waits on. */
struct system_call {
    const char *name;   /* "read", "futex", "wait4" */
    const char *object; /* in words: "pipe 4711, which pid 12 (cat) writes to", "child 12" */
    bool timed;
};

/* Whether it is the one lock that an interpreter's threads take turns with. */
bool lock_is_interpreters(const struct lock *lock);

/* Whether it stands for the end of a thread or of a task. */
bool lock_is_join(const struct lock *lock);

extern const struct record lock_record, system_call_record;
