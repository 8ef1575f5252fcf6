/*
 * A thread or suspended task as a report holds it: one stack across all languages, innermost
 * frame first, and the locks that tie it to the others. thread.c describes each field for the
 * JSON Schema.
 */
#pragma once

#include "report/value.h"

enum language {
    LANGUAGE_UNKNOWN, /* native code whose source language is not known */
    LANGUAGE_C,
    LANGUAGE_CXX,
    LANGUAGE_RUST,
    LANGUAGE_GO,
    LANGUAGE_FORTRAN,
    LANGUAGE_OBJECTIVE_C,
    LANGUAGE_SWIFT,
    LANGUAGE_ASSEMBLY,
    LANGUAGE_PYTHON,
    LANGUAGE_JAVA,
    LANGUAGE_RUBY,
    LANGUAGE_JULIA,
    LANGUAGE_JIT, /* generated code that is no language's method: a stub, or an unknown JIT's */
};

enum found_by {
    FOUND_BY_UNKNOWN,
    FOUND_BY_CONTEXT,
    FOUND_BY_CFI,
    FOUND_BY_FRAME_POINTER,
    FOUND_BY_RUNTIME,
    FOUND_BY_SCAN,
    FOUND_BY_LOG,
};

/* The `frames` frames that begin with this one stand `times` times in a row in the real stack. */
struct recursion {
    int64_t frames, times;
};

struct frame {
    const char *function; /* as INTERFACE names it; see names/names.h */
    const char *symbol;   /* the raw name, where it differs */
    enum language language;
    const char *module; /* a path, or as much of one as a log gives */
    struct number address, module_offset, symbol_offset;
    const char *file;
    int64_t line;
    const char *source_line;
    pair_list arguments; /* values as the frame's language would print them */
    enum found_by found_by;
    bool inlined;       /* into the next frame, whose address it shares */
    bool interrupted;   /* its address is where it stopped, not a return address */
    bool handler;       /* part of the crash handler, or the signal trampoline */
    bool trampoline;    /* the signal trampoline: the next frame took a signal */
    bool native_method; /* a managed method that is written in native code */
    bool compiled;      /* a managed frame that runs as JIT-compiled code */
    struct recursion recursion;
    int64_t omitted_after; /* frames left out between this one and the next */
};
typedef VECTOR(struct frame) frame_list;

enum owner_state {
    OWNER_UNKNOWN, /* or simply a thread of this report */
    OWNER_EXITED,
    OWNER_LOST_IN_FORK,
    OWNER_OTHER_PROCESS,
};

/*
 * Anything that a thread can wait for. The wait-for graph has an edge from a waiter to each
 * thread that `holds` a lock with the same id, and to the thread whose id is `owner`.
 */
struct lock {
    const char *kind; /* words for people: "pthread mutex", "GIL", "Java monitor", "channel" */
    const char *id;   /* unique in the report; usually an address in hex */
    const char *name; /* a variable, a class or a file */
    int64_t owner;    /* a thread's id; with OWNER_OTHER_PROCESS, a pid */
    enum owner_state owner_state;
    bool shared; /* held or wanted for reading, so readers do not block each other */
    bool timed;  /* the wait gives up by itself, so it proves no deadlock */
};

/* The system call in which a thread is blocked, and what that call waits on. */
struct system_call {
    const char *name;   /* "read", "futex", "wait4" */
    const char *object; /* in words: "pipe 4711, which pid 12 (cat) writes to", "child 12" */
    bool timed;
};

/* How a running thread moved over several snapshots. */
struct samples {
    int64_t taken;
    int64_t running;       /* in how many it was on a CPU */
    int64_t steady_frames; /* how many of its outermost frames were the same in all */
    int64_t cpu_percent;
};

struct register_value {
    const char *name; /* in lower case */
    uint64_t value;
};
typedef VECTOR(struct register_value) register_list;

struct thread {
    int64_t id;         /* the system's; failing that, the runtime's, or a task's address */
    const char *handle; /* the runtime's own name for it, such as jstack's tid */
    const char *name;
    const char *state; /* the runtime's word, or "running", "sleeping", "disk sleep", "stopped" */
    bool failing, task, daemon;
    register_list registers;              /* for the failing thread, those at the fault */
    struct number stack_start, stack_end; /* its lowest usable address, and past its highest */
    bool stack_damaged; /* a return address on it was overwritten, so unwinding lost its way */
    struct system_call system_call;
    struct number cpu_ms; /* since it started */
    struct samples samples;
    struct lock waits_for; /* none if its kind is NULL */
    VECTOR(struct lock) holds;
    frame_list frames;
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

/* Whether the frame is in a language with a runtime of its own: Python, Java, Ruby or Julia. */
bool frame_is_managed(const struct frame *frame);

/* Whether it is the one lock that an interpreter's threads take turns with. */
bool lock_is_interpreters(const struct lock *lock);

/* Whether it stands for the end of a thread or of a task. */
bool lock_is_join(const struct lock *lock);

/* "C++", "Python", or "native" where the language is not known. */
const char *language_title(enum language language);

extern const struct record thread_record, frame_record, lock_record;
