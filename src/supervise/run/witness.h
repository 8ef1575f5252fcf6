/*
 * The witness is an idle child that shares the relay's process group and blocks every signal.
 * A signal for the whole group reaches the command by itself and must not be passed on, but its
 * siginfo is the same as that of one for the relay alone. Only the former reaches the witness.
 *
 * It also keeps watch while the relay is stopped along with the command.
 */
#pragma once

#include "base/macros.h"

#include <sys/types.h>

/* Not "inquest": a signal sent by that name must reach the relay alone. */
#define WITNESS_NAME "signal-witness"

struct witness {
    pid_t pid; /* 0 if there is none; it then has heard nothing */
    int channel;
};

/* The caller must have blocked every signal. */
struct witness witness_start(void);
void witness_dismiss(struct witness *witness);

/* Whether it got this signal too, or gets it soon enough. Asking takes the signal away. */
bool witness_heard(struct witness *witness, int signal, pid_t sender, int patience_ms);

/* Has it send the relay SIGCONT once the stopped command is continued or killed. */
void witness_watch(const struct witness *witness, pid_t command);
