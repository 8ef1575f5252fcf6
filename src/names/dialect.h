/*
 * A dialect is all that is known of a runtime, a system or a library without looking into a
 * process: its modules, what its functions' names mean, and its settings. It is data, so it serves
 * a log as well as a live process.
 *
 *     DEFINE_DIALECT(lua) = {
 *         .title = "Lua",
 *         .role = ROLE_RUNTIME,
 *         .modules = WORDS("liblua*"),
 *         .programs = WORDS("lua"),
 *         .functions = WORDS("lua_*", "luaD_*"),
 *         .parts = {[PART_ABORT] = WORDS("luaD_throw", "panic")},
 *         .rules = RULES({LANGUAGE_LUA, .files = WORDS("=[C]"), .role = ROLE_STANDARD}),
 *         .settings = WORDS("LUA_PATH"),
 *     };
 *
 * There, `panic` is on the way to abort in liblua and nowhere else. To add one:
 *
 * 1. Describe it in dialects/NAME.c.
 * 2. List it in dialects/list.h: as a LIBRARY, or as a RUNTIME if it has a folder in runtimes/.
 * 3. If it brings a language, list that in report/language.h, and describe it beside the dialect
 *    with DEFINE_LANGUAGE (names/language.h).
 *
 * The build fails if a description, a line of a list or a RUNTIME's hooks are missing.
 *
 * All patterns are the shell's, for a whole name, and `*` matches a slash too. Any list may be
 * left out.
 */
#pragma once

#include "names/dialects/list.h"
#include "report/report.h"

/* Says something of frames in any module. A frame must meet every condition that is given. */
struct frame_rule {
    enum language language; /* if left out, any native code */
    const char *const *functions, *const *symbols, *const *files, *const *unless_files;
    bool native_method;

    /* The first rule to give a role or a part decides it, unless the frame's module has. */
    enum role role;
    enum part part;
    const char *package; /* goes with the role, in place of the dialect's title */
};

#define RULES(...) ((const struct frame_rule[]){__VA_ARGS__, {0}})

/* Threads that run other threads' work. Its code is in the dialect's modules, or has these names.
 */
struct pool {
    const char *const *functions;
    bool fork_join; /* whoever gave the work stays in the pool's code until it is done */
};

/* A lock for which a library waits by sleeping and trying again. */
struct polled_lock {
    const char *const *functions; /* a sleep directly under these is such a wait */
    const char *name, *advice;
};

struct dialect {
    const char *title;   /* whose its frames are, in a sentence: "libc", "the JVM" */
    const char *product; /* what stands before its version, where that differs: "HotSpot" */
    enum role role;      /* of its native code */
    enum part part;      /* that all of its native code plays, if any */

    const char *const *modules;      /* a file's name */
    const char *const *module_paths; /* for the files that no dialect knows by name */
    const char *const *programs; /* no patterns: any version may follow. The usual one is first */

    /*
     * The names and source files that nobody else has. They show its frames in a log that gives
     * no modules, and the system's in a program that is linked statically.
     */
    const char *const *functions, *const *sources;

    /*
     * The functions that play each part. A name counts in the dialect's own frames, and elsewhere
     * only if it is among `functions`. It matches with leading underscores or "__GI_" too.
     */
    const char *const *parts[PART_COUNT];

    /*
     * A runtime that ends a crash with a plain exit: its statuses, and a signal that it always
     * catches and few others do. Such a process is then asked, through the `is_failing` hook.
     */
    struct {
        int statuses[2], caught_signal;
    } crash_exit;

    const struct pool *pool;
    const struct polled_lock *polled_lock;
    const struct test_runner *runners; /* see names/test_runner.h */
    const char *const *worker_words;   /* in the command of a process that it starts to serve it */
    bool hides_jit_list;               /* it has the GDB JIT interface, and does not export it */

    const struct frame_rule *rules;
    const struct interface *interface; /* to native code: see names/interface.h */
    const char *const *settings; /* the environment variables that a report keeps; no patterns */
    const char *stack_setting; /* what sizes the stacks of the threads that it starts, as advice */
};

#define DECLARE_DIALECT(name) extern const struct dialect name##_dialect;
DIALECTS(DECLARE_DIALECT, DECLARE_DIALECT)

#define DEFINE_DIALECT(name)                                                                       \
    _Static_assert(sizeof name##_dialect, "it is declared by its line in dialects/list.h");        \
    const struct dialect name##_dialect

/* In the order of the list, with NULL after the last. */
extern const struct dialect *const dialect_table[];

/* By its name in the list, which is also a runtime's name in a report. May return NULL. */
const struct dialect *dialect_find(const char *name);
/* The dialect whose module or program a file is, or NULL. */
const struct dialect *dialect_of_module(const char *path);

/* "CPython" for "cpython". A name that is not known stays as it is. */
const char *runtime_title(const char *name);
/* "python3" or "java": what starts the first of the report's runtimes in the list; or NULL. */
const char *report_usual_program(const struct report *report);
/* Whether an environment variable is among any dialect's settings. */
bool variable_is_setting(struct slice name);

/* Either may be NULL, which matches nothing. */
bool name_matches_any(const char *name, const char *const *patterns);
