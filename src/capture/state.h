/* A capture in progress, and its steps. Each step has a file of its own. */
#pragma once

#include "capture/capture.h"
#include "runtimes/runtime.h"
#include "variables/variables.h"

struct active_runtime {
    const char *name;
    const struct runtime *hooks;
    void *state;
};

struct capture {
    struct workspace workspace; /* first, so that add_task finds the capture */
    struct target *target;
    struct report *report;
    struct capture_options options;
    VECTOR(struct active_runtime) runtimes;
    VECTOR(struct target_thread) seen;   /* at the snapshot, by the index of the report's thread */
    VECTOR(activation_list) activations; /* likewise */
    frame_list merged;                   /* the stack that is being merged */
    struct map twins;                    /* arrays of frames that tasks may share, by their hash */
    struct map places; /* by a task's id, a hash of its name, calls, lines and arguments */
    bool places_only;  /* tasks are not kept in the report */
    struct {
        struct stack stack;
        size_t handler_frames;
        struct registers registers;
    } crashed; /* the failing thread of a process that dies */
    struct arena arena;
};

/* Loops over the runtimes that have the hook. */
#define runtimes_for_each(runtime, capture, hook)                                                  \
    vector_for_each (runtime, &(capture)->runtimes)                                                \
        if (runtime->hooks->hook)

/* capture.c: adds the target's threads as they are now to the report; tasks only to `places`. */
void capture_look(struct capture *capture, bool with_tasks);

/* walk.c: unwinds the native stack, from a thread's registers or from a task's. */
void walk_stack(struct capture *capture, struct stack *stack, const struct registers *registers);
void stack_free(struct stack *stack);
/* The module, or the object of a JIT compiler, that holds the code at an address; or NULL. */
struct target_module *walk_find_module(struct capture *capture, uint64_t address);

/*
 * merge.c: asks the runtimes for their frames, and gives `thread` the one stack, with recursion
 * folded. The first `handler_frames` native frames are the crash handler's. Returns a hash of the
 * calls, their lines and their arguments.
 */
uint64_t merge_stack(struct capture *capture, struct stack *stack, size_t handler_frames,
                     struct thread *thread);
struct frame frame_from_native(struct capture *capture, const struct native_frame *native);

/* The fault that began a crash. */
struct origin {
    struct target_signal signal;
    const struct stack *stack;
    size_t handler_frames;
};

/* origin.c: `death` is NULL for a process that lives on, but may be stuck in a crash handler. */
bool origin_find(struct target *target, const struct stack *stacks, size_t count,
                 const struct death *death, struct origin *origin);
/* The same for a thread whose runtime is failing. The signal's number is 0 if no fault began it. */
void origin_of_failure(const struct stack *stack, const struct death *death, struct origin *origin);
/* The signal of which the process dies, if its delivery was seen. */
const struct target_signal *origin_fatal_signal(const struct death *death);

/* fault.c: the report's signal, and what the instruction did. */
void fault_record_signal(struct target *target, const struct target_signal *signal,
                         struct report *report);

/* variables.c: keeps a stack's frames while they are held, and reads them once they are named. */
void variables_keep(struct capture *capture, const struct stack *stack, bool failing);
void variables_record(struct capture *capture);

/* tests.c: the test that the thread is running, if any. */
void tests_record(struct capture *capture, const struct stack *stack, struct thread *thread);

/* process.c: the modules; for a live process also its command, directory and open files. */
void process_record(const struct target *target, struct report *report);

/* blocked.c: each thread's system call, and what it waits on. */
void blocked_record(struct capture *capture);

/* heap.c: looks for damage to the heap, if the failing thread's named frames point there. */
void heap_examine(struct capture *capture);
/* guarded.c: returns whether the guard of --guard-heap caught the access or the free. */
bool guarded_record(struct capture *capture);

/* boundary/boundary.c: the facts behind the root cause of a crash, once frames have names. */
void boundary_examine(struct capture *capture);
