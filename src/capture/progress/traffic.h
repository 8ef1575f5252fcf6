/* What passes through a live process's sockets between two moments. */
#pragma once

#include "capture/sockets.h"
#include "report/report.h"

struct traffic {
    struct socket_table table;
    VECTOR(const struct socket_state *) own;
};

/* A quick glance at which sockets it has, for connections that last only between two readings. */
uint64_t traffic_hash_sockets(pid_t id);

struct traffic traffic_read(pid_t id);
void traffic_free(struct traffic *traffic);

/* Fills in the report's `progress`, apart from the time. */
void traffic_record(const struct traffic *before, const struct traffic *after,
                    struct report *report);
