/*
 * What a crashed process shows of the boundaries inside it: between its libraries, and between
 * native code and a runtime. These are the facts behind a root cause. Each is recorded only where
 * it is out of the ordinary, and none says that it caused the crash.
 */
#pragma once

#include "report/value.h"

/* How closely a link between two libraries is tied to the failing stack. */
enum involvement {
    INVOLVEMENT_NONE,
    INVOLVEMENT_EARLIER,     /* a function on the stack used it on its way to the fault */
    INVOLVEMENT_DESTRUCTION, /* the fault is in its destructor, which each definer has run */
    INVOLVEMENT_CALL,        /* the fault is inside a call through it */
};

/* Why the loader took one file and not another. */
enum precedence {
    PRECEDENCE_UNKNOWN,
    PRECEDENCE_PRELOAD,      /* LD_PRELOAD */
    PRECEDENCE_LIBRARY_PATH, /* LD_LIBRARY_PATH */
    PRECEDENCE_PROGRAM,      /* it is the program */
    PRECEDENCE_LINK_ORDER,   /* `chosen_by` needs it, and came first */
    PRECEDENCE_LOADED_FIRST, /* by dlopen; for a symbol, with RTLD_GLOBAL */
};

/* A library asked for a symbol or for another library, and did not get the one it came with. */
struct mislink {
    const char *name;           /* the raw symbol, or the soname */
    const char *user;           /* the library that asked */
    const char *chosen, *meant; /* files; `meant` may be `user` */
    enum precedence precedence;
    const char *chosen_by; /* a library, or the entry of the variable */
    enum involvement involvement;
    enum basis basis;      /* of the involvement */
    bool weak;             /* linkers merge such symbols on purpose */
    int64_t other_symbols; /* how many more went the same way */
};

/* A loaded library whose file was written in place. */
struct overwritten_library {
    const char *path;
    const char *time;
    struct number size;
    bool relocations_lost;
};

/* For a fault where no code or data is: what the loader shows of libraries that it has removed. */
struct unloaded_library {
    int64_t count;        /* of them all */
    struct number offset; /* of the address, if one of them is seen to have lain there */
    const char *name;     /* by which that one was loaded; it ends in "…" if the rest is lost */
};

/* A thread's right to call a runtime. */
enum clearance {
    CLEARANCE_UNKNOWN,
    CLEARANCE_FULL,
    CLEARANCE_UNLOCKED,  /* the thread is the runtime's, and does not hold its lock */
    CLEARANCE_FOREIGN,   /* the runtime does not know the thread */
    CLEARANCE_BORROWING, /* it uses the context of another thread, such as its JNIEnv */
    CLEARANCE_STOPPED,   /* the runtime has shut down, or never started */
};

struct thread_clearance {
    int64_t thread;
    const char *runtime;
    enum clearance clearance;
    int64_t lender; /* the thread whose context it has */
    bool refused;   /* it asked for a context of its own, and used the null that it got */
};

/* Why a reference to a runtime's object is no longer good. */
enum lapse {
    LAPSE_UNKNOWN,
    LAPSE_LOCAL,   /* it was valid only during the call that got it */
    LAPSE_DELETED, /* native code gave it back */
    LAPSE_DELETED_LOCAL,
    LAPSE_OTHER_THREAD, /* it is local to another */
    LAPSE_WEAK,         /* it did not keep its object alive */
    LAPSE_UNMARKED,     /* the collector was not told of it */
    LAPSE_UNCOUNTED,    /* it is not among the object's counted references */
};

/* Something of a runtime's that native code kept in a variable. */
struct kept_pointer {
    struct number value;
    const char *variable;
    const char *holds; /* the type of the object that is there now */
    bool freed;
    bool on_heap; /* it is in a field of an allocated object, and not in a static variable */
    enum lapse lapse;
};

/* A native function that a managed frame's line calls. */
struct native_callee {
    const char *name, *module;
};

struct boundary {
    struct mislink symbol, library;
    VECTOR(struct overwritten_library) overwritten;
    struct unloaded_library unloaded;
    VECTOR(struct thread_clearance) clearances;
    const char *tail_caller; /* the runtime's function that was called, and has left the stack */
    struct kept_pointer local_reference, dead_reference, callback, freed_object;
    const char *pending_exception, *pending_message;
    VECTOR(struct native_callee) callees;
    const char *returned_handler; /* the module of a handler that had the fault, and returned */
    string_list signal_users;     /* failing that, the libraries that can install one */
    bool handler_uninformed;      /* the handler on the stack was installed without SA_SIGINFO */
    const char *safepoint_of;     /* the runtime whose safepoint page the fault was on */
    struct number whole_pointer;  /* a valid address whose low half is the bad pointer */
    enum basis whole_pointer_basis;
};

extern const struct record boundary_record;
