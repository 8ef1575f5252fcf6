/*
 * Starting the command. It gets the descriptors, limits and signal state that inquest was given,
 * and the supervisor gives up its own copies.
 */
#pragma once

#include "supervise/run/supervisor.h"

struct launch {
    pid_t pid;
    bool traced;
    int signals; /* a signalfd for all of the supervisor's signals, which are now blocked */
    int gate;    /* the command waits until this is closed */
};

/* Forks the command and traces it, or says once why it cannot. */
bool launch_prepare(const struct supervision *supervision, struct launch *launch,
                    struct error *error);

/* Lets the command start. */
void launch_release(struct launch *launch);
