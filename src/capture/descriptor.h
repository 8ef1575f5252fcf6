/* What a live process's file descriptor leads to: a file, a pipe or a socket. */
#pragma once

#include "capture/peers.h"
#include "capture/sockets.h"
#include "report/wait.h"

#include <sys/types.h>

/* Remembers its answers, since many threads may wait on one descriptor. Set the first three. */
struct descriptors {
    pid_t pid, id;   /* the process, and a live thread of it */
    bool find_peers; /* search the other processes for the far ends */
    struct map descriptions;
    struct map sockets; /* their words, by inode */
    size_t tables_read; /* of those in /proc/net */
    struct socket_table socket_table;
    struct open_ends ends;
    struct arena arena;
};

struct description {
    const char *text;
    struct lock wait;  /* of a thread that is blocked on the descriptor */
    number_list peers; /* the other processes that have its far end */
    bool external;     /* it leads to something other than those and this process */
};

/* The answer lasts until descriptors_free(). */
const struct description *descriptor_describe(struct descriptors *descriptors, int descriptor);
void descriptors_free(struct descriptors *descriptors);

/* "writing to" or "reading from", if a process is blocked on a pipe whose other end is ours. */
const char *descriptor_wait_on_us(struct descriptors *descriptors, pid_t other);

/* "process 12 (cat)" */
const char *process_describe(struct arena *arena, pid_t pid);
