/*
 * Whose code a frame is, and what part it plays, judged from its module and its name. The text
 * folds frames by this, the rules lay blame by it, and fingerprints skip what it calls machinery.
 */
#pragma once

#include "report/report.h"

/*
 * The stage after naming: gives every frame its role, part and package, whatever it had before.
 */
void report_classify(struct report *report);

struct code_owner {
    enum role role;
    const char *name; /* for a sentence: "libc", "the JVM", "JPype"; NULL for ROLE_USER */
};

struct code_owner module_owner(const char *path);
/* Also knows runtimes by their functions' names, for frames without a module. */
struct code_owner frame_owner(const struct frame *frame);

/* raise, abort, __assert_fail, std::terminate, Py_FatalError: the way out, not the way in. */
bool frame_is_abort_path(const struct frame *frame);
/* malloc, free, operator new and their insides. */
bool frame_is_allocator(const struct frame *frame);
/* _start, start_thread, clone: how every thread begins. */
bool frame_is_startup(const struct frame *frame);
/* futex, poll, pthread_cond_wait, Object.wait, park: a thread that has nothing to do now. */
bool frame_is_waiting(const struct frame *frame);

/* A standard library's templates and managed methods. */
bool frame_is_library_code(const struct frame *frame);

/*
 * The innermost frame outside the handler that is neither the system's nor on the way to abort:
 * the one that called strlen or free. The second also passes over runtimes and glue. Each may
 * return NULL.
 */
const struct frame *thread_blamed_frame(const struct thread *thread);
const struct frame *thread_user_frame(const struct thread *thread);

/* The innermost frame that the user can change, or NULL. */
const struct frame *thread_own_frame(const struct thread *thread);
/* The innermost frame of an installed library, if it lies inside all of the user's; or NULL. */
const struct frame *thread_library_frame(const struct thread *thread);
/* The function of a library's that thread_own_frame() called to get there, or NULL. */
const struct frame *thread_library_entry(const struct thread *thread);

/* Whether all that the thread does is wait for another to end, like the first one of `java`. */
bool thread_is_launcher(const struct thread *thread);

/* Whether a file is one that runtimes keep open for themselves, and so is nobody's input. */
bool path_is_runtime_file(const char *path);

/*
 * Marks the frames of the crash handler in a stack from a log, where only names show them: up to
 * a signal trampoline, or up to the last known handler and an unnamed libc frame after it.
 */
void thread_mark_handler(struct thread *thread);
