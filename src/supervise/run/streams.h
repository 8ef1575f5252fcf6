/*
 * inquest's own descriptors. Whoever reads the command's output waits until every copy of the pipe
 * or terminal is closed, so inquest must keep none longer than the command does.
 */
#pragma once

#include "base/vector.h"

/* The pipes, sockets and terminals to which reports go. */
struct streams {
    VECTOR(int) descriptors;
    bool released;
};

/* Closes what inquest was given for the command, but for standard error. */
void streams_close_inherited(void);

/* Finds the streams among the descriptors that are left, of which `except` is none. */
struct streams streams_find(int except);
void streams_free(struct streams *streams);

/* Closes them, as far as their readers can tell. */
void streams_release(struct streams *streams);

/* In a worker: opens again those that were released, where somebody is still there to read. */
void streams_reopen(const struct streams *streams);

/* As complain(), but says nothing rather than wait for a reader that has stalled. */
PRINTF_LIKE(1) void complain_without_waiting(const char *format, ...);
