/*
 * The traced processes and threads. A record is made when a thread first stops, since the kernel
 * may report a child before the fork that made it.
 */
#pragma once

#include "base/map.h"
#include "supervise/ptrace/restart.h"
#include "supervise/subject.h"

struct tree_process {
    pid_t pid;
    size_t threads;      /* that have a record */
    int memory, maps;    /* files in /proc that PR_SET_DUMPABLE would later deny us; or -1 */
    signal_list signals; /* its latest faults, and the last of each other signal, oldest first */
    unsigned holds;      /* while there are any, its threads are not resumed */
    struct map parked;   /* meanwhile, from a thread's id to the status of its stop */
    int child_signal;    /* the last one that killed a child of it */
    bool end_seen;       /* its crash has been dealt with */
    bool deadlock_reported;
};

struct tree_thread {
    pid_t id;
    struct tree_process *process;
    struct restart restart;
};

/* A zeroed struct is an empty tree. */
struct tree {
    struct map processes, threads;
    pid_t latest; /* the process to which a new thread most likely belongs */
};

/* Finds or adds a thread that has stopped, and its process. */
__attribute__((returns_nonnull)) struct tree_thread *tree_thread(struct tree *tree, pid_t id);
struct tree_process *tree_find_process(const struct tree *tree, pid_t pid);

/* Forgets a thread that is gone. With the last goes its process. */
void tree_forget(struct tree *tree, pid_t id);
void tree_free(struct tree *tree);

/* After an exec, nothing that was known of a process holds. */
void tree_process_renew(struct tree_process *process);

void tree_remember_signal(struct tree_process *process, const struct target_signal *signal);
bool tree_has_faults(const struct tree_process *process);

/*
 * Adds the signals that a process has taken to a subject, whose status must have been set. `thread`
 * is one of its threads if it is dying.
 */
void tree_describe(struct tree *tree, struct subject *subject, pid_t thread);
