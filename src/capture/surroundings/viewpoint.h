/*
 * A process's view of the system, through its folder in /proc, and the parts of the surroundings
 * that are read from there.
 */
#pragma once

#include "report/report.h"

struct viewpoint {
    struct report *report;
    int proc;             /* /proc/TID */
    struct arena scratch; /* holds the texts below, each empty if it could not be read */
    struct slice status, limits, maps, mounts, groups;
    struct slice own_mounts; /* inquest's, where the control groups are to be found */
};

#define AUTO_VIEWPOINT AUTO(viewpoint_close)

/* A `tid` of 0 gives inquest's own view. */
struct viewpoint viewpoint_open(struct report *report, pid_t tid);
void viewpoint_close(struct viewpoint *view);

/* A path of the process's, absolute or not, as one that is relative to `view->proc`. */
const char *viewpoint_path(struct viewpoint *view, const char *path);

/* The size and free space of the file system at one of the process's paths. */
struct filesystem viewpoint_filesystem(struct viewpoint *view, const char *path);

void mapped_file_capture(struct viewpoint *view);
void memory_capture(struct viewpoint *view);
void limits_capture(struct viewpoint *view);
void settings_capture(struct viewpoint *view);
void rank_capture(struct report *report, const pair_list *environment);
void dumps_capture(struct viewpoint *view);
