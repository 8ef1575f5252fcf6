/* What a live process's file descriptor leads to: a file, a pipe or a socket. */
#pragma once

#include "base/map.h"
#include "report/wait.h"

#include <sys/types.h>

/* Remembers its answers, since many threads may wait on one descriptor. Zero all but `id`. */
struct descriptors {
    pid_t id;        /* a live thread of the process */
    bool find_peers; /* search the other processes for a pipe's far end */
    unsigned searches;
    struct map descriptions;
    struct map sockets; /* by inode */
    struct arena arena;
};

struct description {
    const char *text;
    struct lock wait; /* of a thread that is blocked on the descriptor */
};

/* The answer lasts until descriptors_free(). */
const struct description *descriptor_describe(struct descriptors *descriptors, int descriptor);
void descriptors_free(struct descriptors *descriptors);

/* "writing to" or "reading from", if a process is blocked on a pipe whose other end is ours. */
const char *descriptor_wait_on_us(struct descriptors *descriptors, pid_t other);

/* "process 12 (cat)" */
const char *process_describe(struct arena *arena, pid_t pid);
