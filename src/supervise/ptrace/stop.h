/*
 * Stopping the threads of a process and reading their registers, for whoever is or becomes their
 * tracer. It never waits without a bound, and never collects a wait status: a signal that a thread
 * was about to take stays with the kernel, which delivers it if the tracer dies.
 */
#pragma once

#include "supervise/census.h"
#include "supervise/ptrace/machine.h"

enum { STOP_CHOICE_LIMIT = 32 };

struct stop_request {
    bool gently;  /* spare all threads but those to which a stop is known to be harmless */
    size_t count; /* of chosen threads; 0 stands for all */
    pid_t chosen[STOP_CHOICE_LIMIT];
};

struct held_thread {
    pid_t id;
    bool stopped;   /* if not, it was spared, has another tracer, or sleeps uninterruptibly */
    bool spared;    /* a stop would have disturbed its system call */
    bool suspended; /* by job control, as its whole process is; asked of the first thread only */
    struct user_regs_struct registers;
    struct extra_registers extra;
};
typedef VECTOR(struct held_thread) held_threads; /* on the heap */

/* For the process's tracer. */
void stop_traced(pid_t pid, const struct stop_request *request, held_threads *threads);

/* Makes the calling thread the tracer first. Returns false if the kernel refuses that. */
bool stop_untraced(pid_t pid, const struct stop_request *request, held_threads *threads);
