/*
 * A thread has one tracer, so `inquest attach` asks the supervisor for a report on a process under
 * `inquest run`. Each supervisor listens on an abstract socket, which needs no file system, and
 * answers only its own user and root. The answer is one report as JSON, or a refusal; the asker
 * never gets at the process's memory.
 */
#pragma once

#include "base/error.h"
#include "supervise/trigger.h"

/* The supervisor's side. */

/* Each returns -1 if it cannot. */
int request_listen(void);
int request_accept(int listener);

/* It does not wait. The trigger takes over the connection. */
bool request_receive(int client, struct trigger *trigger);
void request_refuse(int client, const char *reason);

/* The asker's side. */

/* Returns the connection on which the answer will come, or -1 if `tracer` is no supervisor. */
int request_send(pid_t tracer, pid_t pid, struct detail detail);

/* Reads an answer to its end. Fails for a refusal. */
bool request_read_answer(int connection, struct buffer *answer, struct error *error);
