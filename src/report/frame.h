/* One frame of a stack, in any language. frame.c describes each field for the JSON Schema. */
#pragma once

#include "report/language.h"
#include "report/value.h"

/* Whose code a frame is. */
enum role {
    ROLE_UNKNOWN,  /* the report has not been classified yet */
    ROLE_USER,     /* what the user can change: the program, and libraries that are not installed */
    ROLE_LIBRARY,  /* an installed package */
    ROLE_STANDARD, /* a language's standard library, C++'s templates included */
    ROLE_SYSTEM,   /* libc, the loader, the C++ runtime */
    ROLE_RUNTIME,  /* an interpreter or a virtual machine */
    ROLE_GLUE,     /* what carries a call from one language to another */
};

/* The part that a frame plays, where that is the same in every program. */
enum part {
    PART_NONE,
    PART_ABORT,      /* raise, __assert_fail, std::terminate: the way out, not the way in */
    PART_ALLOCATOR,  /* malloc, operator new and their insides */
    PART_STARTUP,    /* _start, start_thread: how every thread begins */
    PART_EXIT,       /* exit, Py_FinalizeEx: the process has begun to shut down */
    PART_WAITING,    /* poll, pthread_cond_wait, Object.wait: the thread has nothing to do now */
    PART_HANDLER,    /* a runtime's or a library's handler of fatal signals */
    PART_TRAMPOLINE, /* where a signal handler returns to */
    /* MPI_Allreduce, dist.barrier: it waits for other ranks, even if it spins. */
    PART_COMMUNICATION,
    PART_MATCHING, /* Matcher.find, re.search: a regular expression is at work */
    PART_COUNT
};

enum found_by {
    FOUND_BY_UNKNOWN,
    FOUND_BY_CONTEXT,
    FOUND_BY_CFI,
    FOUND_BY_INSTRUCTIONS,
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
    const char
        *archive; /* the static library that the module has its code from, if that is known */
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
    bool in_open_loop;  /* its Python source has it in a `while` with no count or deadline */
    struct recursion recursion;
    int64_t omitted_after; /* frames left out between this one and the next */

    /* Not facts: report_classify() works these out afresh, also for a saved report. */
    enum role role;
    enum part part;
    const char *package; /* "numpy", "libc", "the JVM"; for the user's code, only if installed */
    const char *package_version;
};
typedef VECTOR(struct frame) frame_list;

/* Whether the frame is in a language with a runtime of its own, such as Python or Java. */
bool frame_is_managed(const struct frame *frame);

/* As JSON spells them; NULL for ROLE_UNKNOWN and PART_NONE. */
const char *role_name(enum role role);
const char *part_name(enum part part);

extern const struct record frame_record;
