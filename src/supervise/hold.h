/*
 * Holding a process still while a worker reads it. Under `run` the worker asks its supervisor,
 * which is the tracer. Otherwise it traces the process itself for that moment. Under someone
 * else's debugger it can do neither, and no thread is stopped.
 */
#pragma once

#include "base/error.h"
#include "supervise/ptrace/stop.h"

struct holder {
    pid_t pid;
    int supervisor;   /* the worker's channel, if its supervisor traces the process; or -1 */
    int memory, maps; /* files in /proc that the supervisor opened while it could; or -1 */
};

static inline struct holder holder_alone(pid_t pid)
{
    return (struct holder){.pid = pid, .supervisor = -1, .memory = -1, .maps = -1};
}

/*
 * Stops the threads, calls `inspect`, perhaps on another thread, and lets them go. Fails, naming
 * the reason, if the process may not be traced, has exited, or is writing a core.
 */
typedef void hold_inspector(const held_threads *threads, void *context);
bool hold_while(const struct holder *holder, const struct stop_request *request,
                hold_inspector *inspect, void *context, struct error *error);

/* The supervisor's answer to WORKER_HOLDS. It keeps the threads stopped until WORKER_RELEASES. */
void hold_answer(int channel, pid_t pid);
