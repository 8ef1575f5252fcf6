/*
 * How near a process's control group is to its memory limit. Only what the kernel cannot take back
 * counts, so a group that is full of page cache has room.
 */
#pragma once

#include "capture/surroundings/cgroup.h"

#include <sys/types.h>

/* A zeroed struct is a gauge of no group. */
struct gauge {
    struct arena arena;
    struct slice membership; /* the text of /proc/PID/cgroup */
    struct cgroup own;       /* the process's group */
    struct cgroup binding;   /* that, or the one above it whose limit is the lowest */
    uint64_t limit;          /* 0 if there is none */
    bool may_swap;
    bool holds_inquest; /* what inquest itself takes counts against that limit */
};

struct reading {
    uint64_t used, room; /* swap counts in both */
};

/* Finds the group and its limit, either of which may change while the process runs. */
void gauge_aim(struct gauge *gauge, pid_t pid);
void gauge_free(struct gauge *gauge);

/* For a gauge with a limit. */
struct reading gauge_read(const struct gauge *gauge);
