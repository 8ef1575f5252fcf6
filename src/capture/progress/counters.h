/* What the kernel counts of a live thread or process. Reading it disturbs nothing. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct thread_counters {
    bool alive, runnable;
    int64_t cpu_ms, sleeps, bytes, page_faults;
};

struct thread_counters counters_of_thread(pid_t pid, pid_t thread);

/* Changes when a child of the process starts, or one that has run is waited for. */
uint64_t counters_of_children(pid_t pid);

/* A process and its descendants together. */
struct family_counters {
    uint64_t members; /* a hash of who they are */
    bool runnable;
    int64_t cpu_us, bytes;
};

struct family_counters counters_of_family(pid_t pid);
bool family_has_worked(const struct family_counters *before, const struct family_counters *after,
                       int64_t elapsed_ms);

/* Whether it catches one of the signals by which a service is told to stop or reload. */
bool process_handles_signals(pid_t pid);
