/*
 * The caller of `inquest run` knows the supervisor's pid, and means the command's. The relay makes
 * one stand for the other: signals go in to the command, and its stops and its end come out.
 */
#pragma once

#include "supervise/run/witness.h"

#include <signal.h>

struct relay {
    pid_t command; /* 0 once it has ended */
    struct witness witness;
    int signals; /* a signalfd for all of them */
    struct origin {
        pid_t pid;
        uid_t uid;
        int code;
    } origins[NSIG];            /* of the signal of each number that was last passed on */
    pid_t merged_senders[NSIG]; /* of a pending signal that the witness has answered for */
    int stop_signal;            /* by which the command is stopped, or 0 */
    int64_t stop_at;            /* when the supervisor follows it; 0 for never */
};

/* The caller must have blocked every signal. */
void relay_open(struct relay *relay, pid_t command, int signals);
void relay_close(struct relay *relay);

/* Passes on the signals that have come. */
void relay_signals(struct relay *relay);

/* Puts the true sender back into a signal that was passed on. Returns whether it was one. */
bool relay_restore_origin(const struct relay *relay, siginfo_t *info);

/* Notes that the command has stopped by a signal, or with 0 that it runs again. */
void relay_note_stop(struct relay *relay, int signal);
/* Stops the supervisor too, once that is due. */
void relay_follow_stop(struct relay *relay);

/* A wait status as a shell shows it. */
int relay_shell_status(int status);

/* Dies of the signal in the wait status, if there is one and it can; else returns an exit code. */
int relay_end(int status);
