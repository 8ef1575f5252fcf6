/*
 * What a thread waits for, and what it holds. A pipe, a child or a future is described as a mutex
 * is, so that one graph (diagnose/wait_graph.h) runs through them all. wait.c describes each field
 * for the JSON Schema.
 *
 * To add a kind of wait:
 *
 * 1. Choose its class. Add one, here and to the names in wait.c, only if a rule must tell it from
 *    all the others. `kind` is for people, and no rule reads it; but fingerprints include it, so
 *    its spelling stays once it is released.
 * 2. Make it with lock_new(), as the thread's `waits_for`; or, if it is only what a system call
 *    is blocked on, as `system_call.wait`. Mark it `timed` if it gives up by itself.
 * 3. Give it a `key` if other processes can wait for it or hold it too.
 * 4. Say who must act before the wait can end: set `owner`, or add it to the `holds` of each such
 *    thread. If any one of several could end it, name nobody, unless its class has places. Another
 *    process joins the graph as an entry of the report's threads that has a `pid`.
 * 5. If the wait or its owner is deduced and not recorded, set BASIS_INFERRED and give the reason
 *    with debug("owner", ...). Where two readings fit, name nobody.
 * 6. Test it in a cycle, and in a look-alike that is none. List it in docs/hangs.md.
 */
#pragma once

#include "report/value.h"

enum wait_class {
    WAIT_NONE,
    WAIT_OTHER,

    /* Whoever holds these must release them. */
    WAIT_MUTEX,
    WAIT_RWLOCK,
    WAIT_INTERPRETER, /* the one lock that an interpreter's threads take turns with */
    WAIT_ALLOCATOR,   /* a lock inside malloc */
    WAIT_ONCE,        /* an initializer that is running: of a class, a module or a static */
    WAIT_LOADER,      /* the dynamic loader's lock */
    WAIT_FILE_LOCK,

    /* These have several places, and any one holder can make room by leaving. */
    WAIT_EXECUTOR, /* a worker, for a job that is queued; each busy worker holds a place */
    WAIT_CARRIER,  /* a thread to run on, for a task that is ready */
    WAIT_POOL,     /* a connection or the like */
    WAIT_SEMAPHORE,

    /* A thread must get to a certain point. */
    WAIT_TURN,      /* a task's thread must go back to running tasks */
    WAIT_SAFEPOINT, /* its holders must let the runtime stop them */

    /* The end of something. */
    WAIT_THREAD,
    WAIT_TASK,
    WAIT_CHILD,

    /* As a rule, any thread may end these. */
    WAIT_CONDITION,
    WAIT_EVENT,
    WAIT_QUEUE,
    WAIT_FUTURE,
    WAIT_COLLECTIVE, /* all must arrive: a barrier, an all-reduce */
    WAIT_FUTEX,      /* one of the above, or a lock, but it is not known which */

    /* Data, or room for it. */
    WAIT_PIPE,
    WAIT_SOCKET,
    WAIT_FILE,

    /* Whatever comes next. */
    WAIT_CONNECTION,
    WAIT_POLL,
    WAIT_SIGNAL,
    WAIT_SLEEP,
};

enum owner_state {
    OWNER_UNKNOWN, /* or simply one of this report's threads */
    OWNER_EXITED,
    OWNER_LOST_IN_FORK,
    OWNER_OTHER_PROCESS,
    OWNER_THIS_PROCESS, /* no other has the far end, and it is not known which thread should act */
};

/* What made a thread ask again for a lock that it holds, other than its own code's calls. */
enum reentry {
    REENTRY_NONE,
    REENTRY_FINALIZER,
    REENTRY_SIGNAL,
};

/* A thread, a task or a whole process, anywhere. */
struct party {
    const char *host; /* NULL for the report's own */
    int64_t pid;      /* 0 for the report's own */
    int64_t id;       /* of the thread or task; for a whole process, its pid again */
};

/*
 * Anything that a thread can wait for. The wait graph has an edge from a waiter to each thread
 * that `holds` the same thing, or failing that to its `owner`.
 */
struct lock {
    enum wait_class class;
    const char *kind; /* words for people: "pthread mutex", "GIL", "Java monitor", "channel" */
    const char *id;   /* unique in its process; usually an address in hex */
    const char *key;  /* the same in every process of the host that shares it: "pipe:4711" */
    const char *name; /* a variable, a class or a file */
    struct party owner;
    enum owner_state owner_state;
    enum basis basis; /* of the wait or the hold, together with its owner */
    int64_t readers;  /* at least so many hold it for reading, whether or not it is known who */
    int64_t places;   /* how many can hold it at once, if its class has places and that is known */
    int64_t queued;   /* jobs in an executor's queue */
    struct number descriptor; /* of the socket that a task waits on */
    enum reentry reentry;
    const char *reentered_by; /* the function that was run as that finalizer or handler */
    bool shared;              /* held or wanted for reading, so readers do not block each other */
    bool timed;               /* the wait gives up by itself, so it proves no deadlock */
};

/* Another process of this host that could end a wait. */
struct peer {
    int64_t pid;
    const char *name;
    bool working; /* it, or a descendant of it, did something while the waiter was watched */
};
typedef VECTOR(struct peer) peer_list;

/* The system call in which a thread is blocked, and what that call waits on. */
struct system_call {
    const char *name;   /* "read", "futex", "wait4" */
    const char *object; /* for people: "pipe 4711, which process 12 (cat) writes to" */
    struct lock wait;   /* the same, for rules */
    bool timed;
    peer_list peers;
    bool external; /* something other than those could end it: a client, a terminal, a signal */
    bool sending;  /* it waits for room, and not for data */
    bool mutual;   /* the child that it waits for is blocked on a pipe to this process */
};

/* A lock that was read, whose id is its address. An address of 0 is not known. */
struct lock lock_new(struct arena *arena, enum wait_class class, const char *kind,
                     uint64_t address);

/* Makes a process of this host, other than the report's, the owner. */
void lock_set_other_process(struct lock *lock, int64_t pid);

/* Whether it stands for the end of a thread or of a task. */
bool lock_is_join(const struct lock *lock);
/* Whether it is of a class that a thread takes and releases. */
bool lock_can_be_held(const struct lock *lock);
/* Whether it is of a class that several hold at once, any of whom can make room. */
bool lock_has_places(const struct lock *lock);
/* Whether the only one who could release it has exited, or stayed behind at a fork. */
bool lock_owner_is_gone(const struct lock *lock);

/* Sets the call's name, and as much of `wait` as follows from that. The name is not copied. */
void system_call_set_name(struct system_call *call, const char *name);

const char *wait_class_name(enum wait_class class);

extern const struct record lock_record, system_call_record;
