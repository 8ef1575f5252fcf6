/*
 * A line of /proc/PID/maps, from the kernel or as a log quotes it:
 *
 *     7f31c2a00000-7f31c2e00000 rw-s 00000000 00:2d 4     /spool/segment.dat (deleted)
 */
#pragma once

#include "base/slice.h"

#include <sys/types.h>

struct maps_line {
    uint64_t start, end, offset, inode;
    char permissions[sizeof "rwxp"];
    dev_t device;
    struct slice path; /* within the line; empty for anonymous memory */
    bool deleted;
};

bool maps_line_parse(struct slice line, struct maps_line *mapping);
