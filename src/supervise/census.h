/*
 * Which processes and threads there are, as /proc says. Any may end at any moment, so each function
 * can come back empty-handed.
 */
#pragma once

#include "base/vector.h"
#include "target/proc.h"

#include <sys/types.h>

typedef VECTOR(pid_t) pid_list; /* on the heap */

/* "/proc/ID/NAME", returned by value. A thread's id serves as well as a process's. */
struct proc_path {
    char text[48];
};
struct proc_path proc_path(pid_t id, const char *name);

/* Whether a thread exists and has not yet exited. */
bool proc_is_alive(pid_t id);

/* A thread through which the process can be read, since its first may have exited; or 0. */
pid_t proc_live_thread(pid_t pid);

bool proc_is_dumping_core(pid_t pid);

/* From "-1000", which the OOM killer spares and which takes privilege, to "1000", its first choice.
 */
void proc_adjust_own_oom_score(const char *adjustment);

/*
 * Lists `root`, every process that `tracer` traces, and all their descendants, the older first.
 * Either may be 0. Lists nothing if /proc is of another pid namespace.
 */
void proc_list_family(pid_t root, pid_t tracer, pid_list *family);

/*
 * Makes sure that /proc shows our own pid namespace, by mounting it for this process alone if it
 * has to and may.
 */
bool proc_ensure_mounted(void);
#define PROC_MISSING "/proc is not mounted for this pid namespace. Run: mount -t proc proc /proc"
