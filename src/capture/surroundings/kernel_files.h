/* The small text files through which the kernel describes processes, mounts and control groups. */
#pragma once

#include "report/surroundings.h"
#include "target/proc.h"

#include <sys/types.h>

/* The whole of a file, or nothing. */
struct slice kernel_file(struct arena *arena, int directory, const char *path);

/*
 * The number after `key`, in bytes if "kB" follows it. "" is the key of a file that holds just a
 * number. The kernel's words for no limit give an unknown number.
 */
struct number kernel_number(struct slice text, const char *key);

/* The entries of a folder that are numbers: descriptors, or processes. */
string_list kernel_numbered(struct arena *arena, int directory, const char *path);

/* One line of mountinfo. */
struct mount {
    dev_t device;
    const char *root; /* the folder of the file system that is mounted */
    const char *point;
    struct slice type, options;
};

bool mount_take(struct arena *arena, struct slice *mountinfo, struct mount *mount);

/* What is left of a path below a folder, with its leading slash; NULL if it is not there. */
const char *path_below(const char *path, const char *folder);

/* The size, free space and inodes of the file system that holds a file, where it has limits. */
struct filesystem filesystem_measure(int fd);
