/*
 * A thread or suspended task as a report holds it: one stack across all languages, innermost
 * frame first, and the locks that tie it to the others. thread.c describes each field for the
 * JSON Schema.
 */
#pragma once

#include "report/frame.h"
#include "report/progress.h"
#include "report/test.h"
#include "report/wait.h"

/* How a running thread moved over several snapshots. */
struct samples {
    int64_t taken;
    int64_t running;       /* in how many it was on a CPU */
    int64_t steady_frames; /* how many of its outermost frames were the same in all */
    int64_t distinct;      /* how many different calls and arguments they showed */
    int64_t cpu_percent;
};

struct register_value {
    const char *name; /* in lower case */
    uint64_t value;
};
typedef VECTOR(struct register_value) register_list;

enum activity {
    ACTIVITY_UNKNOWN,
    ACTIVITY_RUNNING, /* on a CPU, or ready for one */
    ACTIVITY_WAITING,
    ACTIVITY_STOPPED, /* by a signal */
};

struct thread {
    int64_t id;         /* the system's; failing that, the runtime's, or a task's address */
    const char *handle; /* the runtime's own name for it, such as jstack's tid */
    const char *name;
    int64_t pid;       /* only if it stands for another process, or a thread of one, in a wait */
    const char *host;  /* only if that process is on another host */
    const char *state; /* for people: the runtime's word, or "running", "disk sleep" and so on */
    enum activity activity;
    bool failing, failing_derived; /* see report/verdict.h */
    bool task, daemon, on_gpu;
    int64_t runs_on;                      /* the id of the only thread that can resume this task */
    register_list registers;              /* for the failing thread, those at the fault */
    struct number stack_start, stack_end; /* its lowest usable address, and past its highest */
    bool stack_damaged; /* a return address on it was overwritten, so unwinding lost its way */
    struct system_call system_call;
    struct number cpu_ms; /* since it started */
    struct samples samples;
    struct movement movement;
    struct lock waits_for; /* none if its kind is NULL */
    VECTOR(struct lock) holds;
    struct test test;
    frame_list frames; /* tasks may share them: see twins.h */
};

/* Copies the name, in lower case. A second value for a name takes the place of the first. */
void thread_set_register(struct arena *arena, struct thread *thread, struct slice name,
                         uint64_t value);
struct number thread_register(const struct thread *thread, const char *name);

/* The stack pointer and the program counter, whatever the CPU calls them. */
struct number thread_stack_pointer(const struct thread *thread);
struct number thread_program_counter(const struct thread *thread);

/* The innermost frame that is not the crash handler's, or NULL. */
const struct frame *thread_top_frame(const struct thread *thread);

/* What it waits for: its lock if it has one, and otherwise what its system call is blocked on. */
const struct lock *thread_wait(const struct thread *thread);

extern const struct record thread_record;
