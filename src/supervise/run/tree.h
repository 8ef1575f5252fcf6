/*
 * The traced processes and threads. A record is made at the fork or at the thread's first stop,
 * whichever the kernel reports first. No operation on one thread depends on how many there are.
 */
#pragma once

#include "base/map.h"
#include "supervise/ptrace/restart.h"
#include "supervise/run/tripwire.h"
#include "supervise/trigger.h"

#include <sys/queue.h>

struct tree_process {
    pid_t pid;
    pid_t forker; /* the thread that started it; or 0 */
    LIST_HEAD(, tree_thread) threads;
    int memory, maps;  /* files in /proc that PR_SET_DUMPABLE would later deny us; or -1 */
    size_t faults;     /* among the signals that its threads remember */
    unsigned holds;    /* while there are any, its threads are not resumed */
    struct map parked; /* meanwhile, from a thread's id to the status of its stop */
    bool was_named;    /* by the user, who so wants to hear of it as of a command */
    bool end_seen;     /* its crash has been dealt with */

    struct tripwire tripwire;

    struct {
        int signal;
        int64_t at;
    } child_death; /* the last by a signal, which this process may pass on */
    struct {
        pid_t parent;
        int signal;
    } own_death; /* if its parent may pass that on */

    /* See aside.c. */
    unsigned calls_left;
    bool is_tracer, leaving;
};

struct tree_signal {
    struct target_signal signal;
    uint64_t order;
};

struct tree_thread {
    pid_t id;
    struct tree_process *process;
    LIST_ENTRY(tree_thread) siblings;
    VECTOR(struct tree_signal) signals; /* its latest faults, and the last of each other signal */
    struct restart restart;
    bool running; /* it has left its first stop, and is not stopped by job control */
};

/* A zeroed struct is an empty tree. */
struct tree {
    struct map processes, threads;
    pid_t latest; /* the process to which a new thread most likely belongs */
    uint64_t signals_seen;
};

struct tree_thread *tree_find_thread(const struct tree *tree, pid_t id);
struct tree_process *tree_find_process(const struct tree *tree, pid_t pid);

/* The thread that forked a process, if it runs and has others beside it; or 0. */
pid_t tree_forker_among_threads(const struct tree *tree, pid_t pid);

/* Adds a thread, and its process if that is new too. */
__attribute__((returns_nonnull)) struct tree_thread *tree_add(struct tree *tree, pid_t id);

/* Forgets a thread that is gone. With the last goes its process. */
void tree_forget(struct tree *tree, pid_t id);
void tree_free(struct tree *tree);

/* After an exec, nothing that was known of a process holds. */
void tree_process_renew(struct tree_process *process);

void tree_remember_signal(struct tree *tree, struct tree_thread *thread,
                          const struct target_signal *signal);
void tree_note_child_death(struct tree_process *parent, int signal);

/*
 * Adds the signals that a process has taken to its trigger, whose status must have been set.
 * `thread` is one of its threads if it is dying.
 */
void tree_describe(struct tree *tree, struct trigger *trigger, pid_t thread);
