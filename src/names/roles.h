/*
 * Whose code a frame is, and what part it plays. The text folds frames by this, the rules lay blame
 * by it, and fingerprints skip what it calls machinery. What is known of each runtime and library
 * is in its dialect (names/dialect.h), and where packages are installed in names/packages.h.
 */
#pragma once

#include "names/language.h"
#include "report/report.h"

/* The stage after naming: gives every frame its role, part and package, whatever it had before. */
void report_classify(struct report *report);
/* The same, with the reasons in `--debug`. A report is classified often, and this is the last time.
 */
void report_classify_traced(struct report *report);

/* Of a classified thread. Each passes over the crash handler, and may return NULL. */

/* The innermost frame that is neither the system's nor on the way to abort: it called strlen. */
const struct frame *thread_blamed_frame(const struct thread *thread);
/* The innermost frame that is the user's or an installed library's. */
const struct frame *thread_application_frame(const struct thread *thread);
/* The innermost frame that the user can change. */
const struct frame *thread_own_frame(const struct thread *thread);
/* That, or in a thread which has none, the innermost frame of an installed library. */
const struct frame *thread_user_frame(const struct thread *thread);
/* The innermost frame of an installed library, if it lies inside all of the user's. */
const struct frame *thread_library_frame(const struct thread *thread);
/* The function of a library's that thread_own_frame() called to get there. */
const struct frame *thread_library_entry(const struct thread *thread);
/* The call of MPI or the like that thread_own_frame() is in, as that frame made it. */
const struct frame *thread_communication_frame(const struct thread *thread);

/* Whether a classified frame is one that thread_own_frame() would stop at. */
bool frame_is_own(const struct frame *frame);

/* Whether it is a system's, a runtime's or glue. Its `package` then names that. */
bool frame_is_platform(const struct frame *frame);

/* Whether all that the thread does is wait for another to end, like the first one of `java`. */
bool thread_is_launcher(const struct thread *thread);

/* The rest also serve before the stage, when they judge a frame by the dialects alone. */

/* That of a system, a runtime or glue. Any other module, installed or not, has ROLE_USER. */
enum role module_role(const char *path);

bool frame_is_system(const struct frame *frame);

enum part frame_part(const struct frame *frame);

static inline bool frame_is_abort_path(const struct frame *frame)
{
    return frame_part(frame) == PART_ABORT;
}

static inline bool frame_is_allocator(const struct frame *frame)
{
    return frame_part(frame) == PART_ALLOCATOR;
}

static inline bool frame_is_startup(const struct frame *frame)
{
    return frame_part(frame) == PART_STARTUP;
}

static inline bool frame_is_waiting(const struct frame *frame)
{
    return frame_part(frame) == PART_WAITING;
}

/* A standard library's templates and managed methods. */
bool frame_is_library_code(const struct frame *frame);

/*
 * Marks the frames of the crash handler in a stack from a log, where only names show them: up to
 * a signal trampoline, or up to the last known handler and an unnamed libc frame after it.
 */
void thread_mark_handler(struct thread *thread);
