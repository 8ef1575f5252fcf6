/*
 * The rules of a runtime's or an FFI's interface to native code, as data in its dialect. The
 * collectors of capture/boundary/ and the rules of diagnose/boundary/ know no runtime by name, so a
 * new one gets its root causes by filling this in. Any part may be left out.
 *
 *     static const struct interface lua_interface = {
 *         .title = "Lua's C API",
 *         .functions = WORDS("lua_*"),
 *         .exits = WORDS("lua_close"),
 *         .fixes = FIXES({ROOT_CAUSE_WRONG_THREAD, "Give each thread a lua_State of its own."}),
 *     };
 */
#pragma once

#include "names/dialect.h"

/* The faults that a runtime takes on purpose, and recovers from in its handler. */
enum deliberate_fault {
    FAULT_NULL_CHECK = 1 << 0,
    FAULT_PROTECTED_PAGE = 1 << 1, /* a safepoint, or a check of bounds */
    FAULT_DIVISION = 1 << 2,
    FAULT_MANAGED_OVERFLOW = 1 << 3,
    FAULT_RUNTIME_OVERFLOW = 1 << 4, /* of the stack, in the runtime's own native code */
};

struct root_cause_text {
    enum root_cause root_cause;
    const char *text;
};

#define FIXES(...) ((const struct root_cause_text[]){__VA_ARGS__, {0}})
#define COMPLAINTS FIXES

struct interface {
    const char *title;      /* "JNI" */
    const char *lock;       /* that a caller must hold: "the GIL" */
    enum language language; /* of the code that the runtime runs */

    /* Patterns of functions. */
    const char *const *functions;    /* for a thread of the runtime's that holds the lock */
    const char *const *unrestricted; /* those among them that any thread may call */
    const char *const *unlocking;    /* these run native code without the lock */
    const char *const *relocking;    /* and these with it again */
    const char *const *thread_roots; /* one of them is on every thread of the runtime's */
    const char *const *exits;        /* these shut it down */
    const char *const *thread_exits; /* these end a thread that comes back too late */
    const char *const *fatal_errors; /* raw symbols, which are passed a message and abort */
    const char *const *calls_out;    /* an FFI's way into native code, as opposed to a callback's */

    const char *const *sole_copies; /* modules of which a process can bear only one */
    bool unmaps_callbacks;          /* a freed callback's page goes back to the system */
    bool exposes_objects;           /* native code reads and writes them in place */
    bool cleans_up_while_raising;   /* native destructors run while an exception is pending */

    unsigned deliberate_faults;
    const char *const *trapping_entries; /* functions or files whose callees fault on purpose */
    bool handler_stays;       /* after a real crash, its handler's frames are on the stack */
    bool checks_every_access; /* its code cannot crash by itself */

    const struct root_cause_text *complaints; /* a part of a message that proves the root cause */
    const struct root_cause_text *fixes;      /* the first next step, in this runtime's terms */
};

/* Whose frame it is, by its language, its module or its name; NULL for the application's. */
const struct dialect *dialect_of_frame(const struct frame *frame);

/* These never return NULL: without an interface, all is empty. `dialect` may be NULL. */
const struct interface *dialect_interface(const struct dialect *dialect);
const struct interface *frame_interface(const struct frame *frame);

/* NULL if the dialect, which may be NULL, has none for that root cause. */
const char *dialect_fix(const struct dialect *dialect, enum root_cause root_cause);

/* The dialect whose complaint of that root cause the message is, or NULL. */
const struct dialect *dialect_complaining(const char *message, enum root_cause root_cause);
