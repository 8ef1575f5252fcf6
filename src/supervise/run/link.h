/*
 * The connection between the process that was started and its supervisor. In order:
 *
 *   1. The supervisor introduces itself.
 *   2. The command's process offers itself, and learns whether it is traced. After a refusal there
 *      may be a second offer, from the child of a relay.
 *   3. A relay sends the command's wait status.
 *   4. The supervisor hangs up, once the caller may go on.
 */
#pragma once

#include "supervise/census.h"

#include <signal.h>
#include <sys/socket.h>

struct introduction {
    pid_t pid;
    struct proc_path folder; /* in the command's /proc, which may be of another pid namespace */
};

struct offer {
    pid_t command;
    pid_t relay;    /* 0 if there is none */
    bool traceable; /* false if it is known that the command must not or cannot be traced */
};

/* Who sent a signal. */
struct origin {
    pid_t pid;
    uid_t uid;
    int code;
};

struct link {
    int socket;
    struct link_memory {
        struct origin origins[NSIG]; /* of the signal of each number that was last passed on */
        bool timed_out, ended_in_time;
    } * shared;
};

/* Each takes a pointer to one whole message, and is false if the other side has gone. */
#define link_send(link, message)                                                                   \
    (send((link)->socket, message, sizeof *(message), MSG_NOSIGNAL) > 0)
#define link_receive(link, message)                                                                \
    (TEMP_FAILURE_RETRY(recv((link)->socket, message, sizeof *(message), 0)) > 0)
