/*
 * The TCP and Unix sockets of a live process's network namespace, from the kernel's sock_diag, as
 * `ss` reads them. Unlike /proc/net, that has the far end of each and what has passed through it.
 * The table is empty where the kernel lacks it, or the namespace is another and may not be entered.
 */
#pragma once

#include "base/map.h"

#include <sys/types.h>

struct socket_state {
    uint64_t inode, peer_inode; /* the latter is 0 unless a process here has the far end */
    bool tcp, listening;

    /* Of TCP only. */
    const char *address; /* of the far end */
    bool inbound, local, unaccepted;
    bool answer_due; /* from the side that accepted the connection */
    uint64_t bytes;  /* that the process has written and read */
    int64_t silent_ms, backlog;
};

struct socket_table {
    struct map by_inode;
    struct arena arena;
};

struct socket_table socket_table_read(pid_t id);
const struct socket_state *socket_table_find(const struct socket_table *table, uint64_t inode);
void socket_table_free(struct socket_table *table);

/* "10.0.0.7:5432" or "[::1]:80", from an address in network byte order. */
const char *socket_address_text(struct arena *arena, int family, const void *address,
                                unsigned port);
