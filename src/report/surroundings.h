/* What was around the process when it failed: disk, memory, limits, and the dumps it wrote. */
#pragma once

#include "report/value.h"

struct filesystem {
    const char *type, *mount_point;
    struct number size, free, inodes, free_inodes;
    bool read_only;
};

/* The file whose page could not be had in a bus error. */
struct mapped_file {
    const char *path;
    struct number offset; /* of the faulting byte */
    struct number size, allocated;
    bool deleted;
    bool hole; /* the faulting byte is within the size, but no storage is behind it */
    struct filesystem filesystem;
};

/* The last rise in a control group's use of memory, page cache aside. In bytes. */
struct growth {
    int64_t duration_ms;
    struct number group_before, group_after, bytes_per_second;

    /* The process that grew most; none if it was not the command's processes that grew. */
    int64_t pid;
    const char *command; /* only if it is not the process of the report */
    struct number before, after;

    enum basis allocating;       /* that the failing thread was the one to take the memory */
    struct number stacks_age_ms; /* at the kill, if they are from before it */
};

/* In bytes. */
struct memory {
    struct number total, available, swap_total, swap_free; /* of the machine */
    struct number limit, usage, peak;                      /* of the control group */
    struct number resident, resident_peak, virtual_size;   /* of the process */
    struct number requested;                               /* by the allocation that failed */
    bool oom_killed;                                       /* by the kernel's OOM killer */
    bool group_limit_hit; /* the control group ran out, and not the machine */
    struct growth growth;
};

struct limit {
    const char *name; /* "descriptors", "threads", "mappings", "address space", "/dev/shm" */
    struct number limit, used;
};

enum dump_type {
    DUMP_OTHER,
    DUMP_CORE,
    DUMP_CRASH_LOG, /* HotSpot's hs_err */
    DUMP_THREADS,   /* OpenJ9's javacore */
    DUMP_HEAP,
};

struct dump {
    const char *kind; /* "core", "hs_err", "javacore", "heap dump" */
    const char *path;
    const char *failure; /* why it was not written, in the runtime's or the system's words */
    enum dump_type type;
};

struct surroundings {
    struct mapped_file mapped_file;
    struct memory memory;
    VECTOR(struct limit) limits;
    VECTOR(struct dump) dumps;
    pair_list settings; /* the few environment variables that steer a runtime */
};

/* What one of the usual words for a dump's kind means. */
enum dump_type dump_type_of(const char *kind);

extern const struct record surroundings_record;
