/*
 * What a program needs that a tracer takes away. Debuggers and LeakSanitizer need ptrace for
 * themselves, and the kernel withholds setuid privileges from a process whose tracer lacks them.
 *
 * Finding out means reading the executable, which may be large, damaged, or on a file system whose
 * server is traced too. So a worker does that, once for each file, and the supervisor keeps the
 * result.
 */
#pragma once

#include "base/map.h"
#include "supervise/census.h"

enum program_need { PROGRAM_NEEDS_NOTHING, PROGRAM_MAY_NEED_PTRACE, PROGRAM_NEEDS_PRIVILEGES };

/* What only reading a file tells. */
struct program_traits {
    bool uses_ptrace, checks_leaks, has_capabilities, mounted_nosuid;
    uint64_t unwinder_slot; /* of a Rust program, from its entry point; or 0. See tripwire.h. */
};

struct program {
    uint64_t identity; /* changes with the file */
    mode_t mode;
    uid_t owner;
    gid_t group;
    struct program_traits traits;
};

/* A zeroed struct is an empty cache. */
struct program_cache {
    struct map traits; /* by identity, on the heap */
};

/* Fills in all but the traits. It never waits for a file system's server. */
bool program_identify(const char *path, struct program *program);
struct program_traits program_read_traits(const char *path);

/* Fills in the traits, if they are known. */
bool program_cache_find(const struct program_cache *cache, struct program *program);
void program_cache_add(struct program_cache *cache, uint64_t identity,
                       struct program_traits traits);
void program_cache_free(struct program_cache *cache);

/* Whether LeakSanitizer will want to trace a process that runs the program, as that exits. */
bool program_checks_leaks(const struct program *program, pid_t pid);

/* For a process that runs the program, or is about to. */
enum program_need program_need_in(const struct program *program, pid_t pid);

/*
 * For a command that the caller is about to run. This also sees the privileges of one that may not
 * be read, as sudo is installed on some systems, of which /proc will say nothing later.
 */
enum program_need program_need_of_command(struct program_cache *cache, const char *command);
