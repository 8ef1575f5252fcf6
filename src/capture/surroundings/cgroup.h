/* A process's control group for one controller, in either version of control groups. */
#pragma once

#include "report/surroundings.h"

struct cgroup {
    const char *folder; /* NULL if the group cannot be seen from here */
    size_t mount_size;  /* how much of that path is the mount point, above which nothing shows */
    bool unified;       /* version 2 */
};

/* `groups` is the text of /proc/PID/cgroup, and `mounts` that of inquest's own mountinfo. */
struct cgroup cgroup_find(struct arena *arena, struct slice groups, struct slice mounts,
                          const char *controller);

/* The number after `key` in one of the group's files; see kernel_number(). */
struct number cgroup_number(struct cgroup group, const char *file, const char *key);

/* Of a group and those above it, the one with the lowest limit in `file`. */
struct cgroup cgroup_tightest(struct arena *arena, struct cgroup group, const char *file);

/* Of a memory group and those above it, the one whose limit binds. */
struct cgroup cgroup_binding_memory(struct arena *arena, struct cgroup group);
struct number cgroup_memory_limit(struct cgroup group);

/* What a memory group uses that the kernel cannot simply take back, as it can page cache. */
uint64_t cgroup_memory_held(struct cgroup group);

/* Fills in the limit that binds a memory group, and the use and peak that count against it. */
void cgroup_read_memory(struct cgroup group, struct memory *memory);

/* Whether the limit that binds a memory group has been reached. */
bool cgroup_ran_out(struct cgroup group);

/* How many of a memory group's processes the OOM killer has ended. */
struct number cgroup_oom_kills(struct cgroup group);
