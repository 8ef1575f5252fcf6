/*
 * Where inquest cannot become the command, it stays as the command's parent. The caller then knows
 * the relay's pid, and means the command's. The relay makes one stand for the other: signals go in
 * to the command, and its stops and its end come out.
 */
#pragma once

#include "supervise/run/link.h"
#include "supervise/run/witness.h"

#define RELAY_NAME "inquest"

struct relay {
    const struct link *link;
    bool supervised; /* the supervisor has yet to hang up */

    pid_t command;
    int stop_signal; /* by which the command has stopped, until the relay follows it; or 0 */
    bool ended;
    int status;

    int signals; /* a signalfd for all of them */
    struct witness witness;
    pid_t merged_senders[NSIG]; /* of a pending signal that the witness has answered for */
};

/* The caller must have blocked every signal, and its child must not have begun the command yet. */
bool relay_open(struct relay *relay, const struct link *link, pid_t command);

/* Returns the exit status, unless it dies of the signal that killed the command. */
int relay_run(struct relay *relay, int64_t timeout_ms);

/* For the supervisor: puts the true sender back into a signal, if the relay has passed it on. */
bool relay_restore_origin(const struct link *link, pid_t relay, siginfo_t *info);

/* For anyone: the command for which a process stands, or 0 if it is no relay. */
pid_t relay_find_command(pid_t pid);
