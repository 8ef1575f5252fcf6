/*
 * Where the supervisor sleeps, and learns which of its tracees and workers have stopped or ended.
 *
 * Waiting for any child is the quickest way to be woken, but the kernel then walks the list of all.
 * So a large tree is asked by id: the one that SIGCHLD names, and the few that were last active,
 * since signals merge. A sweep finds the rest, at intervals that keep its share of the time fixed.
 *
 * A process has one inbox. It takes SIGCHLD, SIGIO and SIGALRM, which must be blocked when it is
 * opened.
 */
#pragma once

#include "base/map.h"
#include "base/vector.h"

#include <sys/types.h>

struct notice {
    pid_t id;
    int status; /* as waitpid() gives it */
};

struct inbox {
    /* What the last wait found. The dead are not reaped yet. */
    VECTOR(struct notice) stops, deaths;
    bool rang; /* a socket may have input */
    bool interrupted;
    bool childless; /* there is no tracee left, whatever the caller believed */

    pid_t unreaped; /* a death that the supervisor has seen, and keeps from the parent; or 0 */

    struct map workers;
    unsigned waits;
    pid_t recent[4]; /* the latest first */
    bool needs_sweep;
    int64_t alarm_at, next_sweep;
};

void inbox_open(struct inbox *inbox);
void inbox_close(struct inbox *inbox);

/* From now on, input on the socket ends a wait. */
void inbox_add_socket(int socket);
void inbox_add_worker(struct inbox *inbox, pid_t pid);

/* From now on, the signal ends a wait and sets `interrupted`. */
void inbox_add_interruption(int signal);

/* Notes that a thread is likely to stop soon. */
void inbox_expect(struct inbox *inbox, pid_t id);

/* Makes the next wait end at once. */
void inbox_ring(void);

/* Sleeps until something happens, or until the deadline if that is not 0. The keys are ids. */
void inbox_wait(struct inbox *inbox, const struct map *tracees, int64_t deadline);

/* Lets the parent of a process that has ended know. */
void inbox_reap(struct inbox *inbox, pid_t id);

/* The earlier of two deadlines, where 0 stands for never. */
static inline int64_t deadline_earlier(int64_t a, int64_t b)
{
    return a && b ? MIN(a, b) : a + b;
}
