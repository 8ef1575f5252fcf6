/*
 * What calls for a report: a process, and what happened to it. It is a copy of what the supervisor
 * knew at that moment, so it is still good after the process has gone.
 */
#pragma once

#include "base/buffer.h"
#include "target/target.h"

#include <sys/wait.h>

enum trigger_kind {
    TRIGGER_DEATH,     /* it is ending, by a signal or after a fault */
    TRIGGER_FAULT,     /* a fault is being delivered, and the supervision wants it reported now */
    TRIGGER_TIMEOUT,   /* the command has run out of time */
    TRIGGER_WATCH,     /* a periodic look for a deadlock */
    TRIGGER_GROWTH,    /* it is filling the memory */
    TRIGGER_UNWINDING, /* a panic begins, which it may yet catch */
    TRIGGER_REQUEST,   /* `inquest attach` asks */
};

/* How much a report is to hold. */
struct detail {
    bool no_locals, full;
    int64_t observe_ms; /* for how long a running process is watched for progress */
    bool without_stop;  /* it is read as it runs, so only its sleeping threads have stacks */
};

typedef VECTOR(struct target_signal) signal_list; /* on the heap */

/* A process of the tree that a signal has killed. */
struct casualty {
    pid_t pid, parent;
    char name[16];
    int signal;
    int64_t at;
};
typedef VECTOR(struct casualty) casualty_list; /* on the heap */

struct trigger {
    enum trigger_kind kind;
    pid_t pid;
    bool is_command;
    struct buffer command_line; /* with a NUL after each word */

    int status;          /* its wait status, if it is dying; a fault counts as fatal */
    signal_list signals; /* the faults that it has taken and the fatal signal, oldest first */
    bool killed_by_kin;  /* the fatal signal came from another process of the tree */
    bool echoes_child;   /* it sent itself the signal of which its child had just died */
    const char *unseen;  /* why it ended without stopping first; NULL if it is still there */
    int panic_snapshot;  /* a copy of the tripwire's; or -1 */
    void *findings;      /* a block from malloc, in which `wants_death` may leave facts */

    pid_t
        allocator; /* of a process that grows, the thread that is held as it asks for more; or 0 */
    bool stays_held; /* it has no time to lose, and so waits until the job is done */

    const casualty_list *casualties; /* the latest, oldest first; NULL without a supervisor */

    int client; /* the connection on which a request is to be answered; or -1 */
    struct detail detail;
};

static inline struct trigger trigger_of(enum trigger_kind kind, pid_t pid)
{
    return (struct trigger){.kind = kind, .pid = pid, .panic_snapshot = -1, .client = -1};
}

static inline bool trigger_is_death(const struct trigger *trigger)
{
    return trigger->kind == TRIGGER_DEATH || trigger->kind == TRIGGER_FAULT;
}

/* Whether it is looked at in case it dies, though nothing has gone wrong yet. */
static inline bool trigger_is_precaution(const struct trigger *trigger)
{
    return trigger->kind == TRIGGER_GROWTH || trigger->kind == TRIGGER_UNWINDING;
}

/* A wait status as a shell shows it. */
static inline int status_as_in_shell(int status)
{
    enum { SIGNAL_BASE = 128 };
    return WIFSIGNALED(status) ? SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}

/* Whether a signal is one by which a program's own failure shows. */
static inline bool signal_is_fault(int number)
{
    return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE ||
           number == SIGABRT || number == SIGTRAP || number == SIGSYS;
}
