/* The verdict that the rules in diagnose/ draw from a report's facts. */
#pragma once

#include "report/thread.h"

enum cause {
    CAUSE_NONE, /* not diagnosed yet */
    CAUSE_NULL_DEREFERENCE,
    CAUSE_BAD_ADDRESS,
    CAUSE_STACK_OVERFLOW,
    CAUSE_HEAP_CORRUPTION,
    CAUSE_STACK_CORRUPTION,
    CAUSE_MAPPED_FILE_FAULT,
    CAUSE_ILLEGAL_INSTRUCTION,
    CAUSE_ARITHMETIC,
    CAUSE_ASSERTION,
    CAUSE_UNCAUGHT_EXCEPTION,
    CAUSE_ABORT,
    CAUSE_OUT_OF_MEMORY,
    CAUSE_KILLED,
    CAUSE_DEADLOCK,
    CAUSE_BUSY_LOOP,
    CAUSE_BLOCKED,
    CAUSE_GPU_KERNEL_EXCEPTION,
    CAUSE_USE_AFTER_FREE,
    CAUSE_BUFFER_OVERFLOW,
    CAUSE_DATA_RACE,
    CAUSE_PANIC,
    CAUSE_COLLECTIVE_TIMEOUT,
    CAUSE_UNKNOWN,
};

/* What the user must change, where the cause is what the CPU or the wait graph saw. */
enum root_cause {
    ROOT_CAUSE_NONE,
    ROOT_CAUSE_DISK_FULL,
    ROOT_CAUSE_SYMBOL_CLASH,
    ROOT_CAUSE_DUPLICATE_LIBRARY,
    ROOT_CAUSE_WRONG_LIBRARY,
    ROOT_CAUSE_LIBRARY_OVERWRITTEN,
    ROOT_CAUSE_LIBRARY_UNLOADED,
    ROOT_CAUSE_LOCK_NOT_HELD,
    ROOT_CAUSE_WRONG_THREAD,
    ROOT_CAUSE_STALE_REFERENCE,
    ROOT_CAUSE_PENDING_EXCEPTION,
    ROOT_CAUSE_REFERENCE_COUNT,
    ROOT_CAUSE_COLLECTED_CALLBACK,
    ROOT_CAUSE_REPLACED_HANDLER,
    ROOT_CAUSE_CRASH_AT_EXIT,
    ROOT_CAUSE_TRUNCATED_POINTER,
    ROOT_CAUSE_SMALL_STACK,
    ROOT_CAUSE_MISALIGNED_DATA,
    ROOT_CAUSE_LOCK_UPGRADE,
    ROOT_CAUSE_LOCK_REENTRY,
    ROOT_CAUSE_LOADER_LOCK,
    ROOT_CAUSE_EVENT_LOOP_BLOCKED,
    ROOT_CAUSE_SUSPENDED_HOLDER,
    ROOT_CAUSE_POOL_STARVATION,
    ROOT_CAUSE_POOL_EXHAUSTED,
    ROOT_CAUSE_PINNED_CARRIERS,
    ROOT_CAUSE_SHUTDOWN_BLOCKED,
    ROOT_CAUSE_COLLECTION_BLOCKED,
    ROOT_CAUSE_DEAD_WORKER,
    ROOT_CAUSE_FORK_AFTER_THREADS,
};

enum confidence {
    CONFIDENCE_NONE,
    CONFIDENCE_POSSIBLE,
    CONFIDENCE_LIKELY,
    CONFIDENCE_CERTAIN,
};

/* One thread of a deadlock, the lock that it waits for, and who holds that. */
struct cycle_link {
    int64_t thread, holder; /* ids */
    const char *thread_name, *holder_name;
    struct lock lock;    /* its basis covers the holder too */
    size_t thread_index; /* in the report's threads; not saved */
};

struct diagnosis {
    enum cause cause;
    enum root_cause root_cause;
    enum confidence confidence;   /* in the title */
    const char *title;            /* one short line: "Null dereference in parse_header" */
    const char *summary;          /* a sentence */
    const char *culprit;          /* whose code failed: "the program", "libfoo.so", "the JVM" */
    int64_t thread;               /* the id of the thread that the verdict is about */
    const struct thread *subject; /* that thread, or NULL; not saved */
    const struct thread *rival;   /* the other one in a race, or NULL; not saved */
    const struct frame *frame;    /* the one that the title names, or NULL; not saved */
    const struct frame *caller;   /* the user's, if the title names it after that; not saved */
    int64_t client_thread;        /* the id of the one that gave it its work, if it is a worker */
    const struct thread *client;  /* that thread, or NULL; not saved */
    string_list evidence, next_steps;
    VECTOR(struct cycle_link) cycle;
    bool secondary;        /* the hang is another process's, or was only suspected; not saved */
    index_list deadlocked; /* the threads of every cycle; not saved */
};

const char *cause_name(enum cause cause);  /* "null-dereference" */
const char *cause_title(enum cause cause); /* "Null dereference" */
const char *root_cause_name(enum root_cause root_cause);
const char *confidence_name(enum confidence confidence);

extern const struct record diagnosis_record;
