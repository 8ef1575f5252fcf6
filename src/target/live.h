/*
 * A live process as a target. It makes no ptrace request: whoever stops the threads passes their
 * registers in, and the rest comes from /proc.
 */
#pragma once

#include "base/error.h"
#include "target/target.h"

/*
 * Reads the mappings and opens the modules; the process may be running. `thread` is any of its
 * threads that has not exited. `memory` and `maps` are descriptors of those files in /proc, which
 * stay the caller's, or -1 to open them now.
 */
struct target *live_open(struct module_set *files, pid_t pid, pid_t thread, int memory, int maps,
                         struct error *error);

/* Begins a snapshot: forgets the threads and cached memory, and reads the mappings again. */
void live_begin_snapshot(struct target *target);

/*
 * Adds a thread with its NT_PRSTATUS register set. Pass NULL for one that could not be stopped:
 * if it is blocked, /proc gives its system call, pc and sp.
 */
void live_add_thread(struct target *target, pid_t id, const void *regset,
                     struct extra_registers extra);
