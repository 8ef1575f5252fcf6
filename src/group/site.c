#include "group/site.h"

#include "base/debug.h"
#include "group/spelling.h"
#include "names/roles.h"

/* glibc's assert() says: app: seats.c:4: reserve: Assertion `seats > 0' failed. */
const char *site_condition(struct arena *arena, const struct report *report)
{
    if (report->diagnosis.cause != CAUSE_ASSERTION)
        return NULL;
    vector_for_each (message, &report->messages) {
        struct slice rest = slice_of(message->text);
        if (message->origin == MESSAGE_FATAL && slice_skip_past(&rest, "Assertion `"))
            return arena_slice(arena, slice_before(rest, "' failed"));
    }
    return NULL;
}

static bool ends_with_any(const char *name, const char *const *endings)
{
    for (; *endings; endings++)
        if (string_ends_with(name, *endings))
            return true;
    return false;
}

/* "db_panic" and "log::Fatal": such a function does nothing but give up. */
static bool name_is_panic(const char *name)
{
    return ends_with_any(name, WORDS("panic", "Panic", "fatal", "Fatal"));
}

/* "_serverAssert" and "check_failed", but not "abort_transaction", nor "assertions::parse". */
static bool name_says_giving_up(const char *function)
{
    struct slice name = slice_of(function);
    while (slice_skip_past(&name, "::"))
        continue;
    return slice_is(name, "die") ||
           ends_with_any(function, WORDS("abort", "Abort", "_die", "Die", "fail", "Fail", "failed",
                                         "Failed", "failure", "Failure")) ||
           slice_contains_any(name, WORDS("panic", "Panic", "fatal", "Fatal", "assert", "Assert"));
}

/*
 * Many programs have their own way to abort, or their own hook in a runtime's, which no dialect
 * knows. Returns the frame that took that way: the one below a panic and all that it called, or
 * below a run of names that say as much.
 */
static const struct frame *caller_of_own_panic(const struct thread *thread,
                                               const struct frame *first)
{
    enum { DEEPEST_PANIC = 16 };
    const struct frame *last = first + MIN(vector_last(&thread->frames) - first, DEEPEST_PANIC);
    const struct frame *caller = first;
    bool giving_up = false;
    for (const struct frame *frame = first; frame <= last; frame++) {
        if (giving_up && frame_is_of_application(frame)) {
            caller = frame;
            giving_up = false;
        }
        if (frame_is_managed(frame))
            break;
        giving_up |= frame->part == PART_ABORT || name_is_panic(frame->function) ||
                     (frame == caller && name_says_giving_up(frame->function));
    }
    if (caller != first)
        debug("fingerprint", "the %td frames from %s on are taken for a way to abort",
              caller - first, first->function ?: "the top");
    return caller;
}

/* The title passes over a bare address, but the first name may be a dispatcher's, far below. */
static const struct frame *nameless_asserter(const struct thread *thread, const struct frame *named)
{
    for (const struct frame *frame = named; frame > thread->frames.items; frame--)
        if (frame[-1].part == PART_ABORT)
            return !frame->function && !frame->module && frame->address.known ? frame : NULL;
    return NULL;
}

static struct site site_of_death(struct arena *arena, const struct report *report,
                                 const struct thread *thread)
{
    const struct frame *frame = report->diagnosis.frame;
    enum cause cause = report->diagnosis.cause;
    if (!frame)
        return (struct site){0};

    if (cause == CAUSE_ABORT || cause == CAUSE_ASSERTION || cause == CAUSE_ILLEGAL_INSTRUCTION ||
        cause == CAUSE_UNCAUGHT_EXCEPTION || cause == CAUSE_PANIC)
        frame = caller_of_own_panic(thread, frame);
    if (cause == CAUSE_ASSERTION)
        frame = nameless_asserter(thread, frame) ?: frame;
    return (struct site){frame, spell_frame_in_full(arena, frame)};
}

/* Only what a core shows as well as a live process: it cannot tell a pipe from a socket. */
static const char *spell_wait_class(const struct thread *thread)
{
    enum wait_class class = thread->waits_for.class ?: thread->system_call.wait.class;
    if (class == WAIT_PIPE || class == WAIT_SOCKET || class == WAIT_FILE || class == WAIT_OTHER)
        return thread->system_call.name ?: wait_class_name(class);
    return wait_class_name(class);
}

/*
 * What the waiter called in its standard library, or else the class of the wait. Native names will
 * not do, since they come and go with libc's debug information.
 */
static const char *spell_wait(struct arena *arena, const struct thread *thread,
                              const struct frame *waiter)
{
    const struct frame *callee = NULL;
    for (const struct frame *frame = thread->frames.items; frame < waiter; frame++)
        if (frame_is_managed(frame) && frame->role == ROLE_STANDARD)
            callee = frame;
    return callee ? spell_frame_in_full(arena, callee) : spell_wait_class(thread);
}

static const struct frame *waiting_frame(const struct thread *thread)
{
    return thread_library_frame(thread) ?: thread_own_frame(thread);
}

/* "main (etl.py) > join (queue.py)": a frame, after the user's that led to it. */
static const char *spell_from_own(struct arena *arena, const struct thread *thread,
                                  const struct frame *frame)
{
    const char *name = spell_frame_in_full(arena, frame);
    const struct frame *own = thread_own_frame(thread);
    if (own && own > frame)
        return arena_format(arena, "%s > %s", spell_frame_in_full(arena, own), name);
    return name;
}

static struct site site_of_hang(struct arena *arena, const struct report *report,
                                const struct thread *thread)
{
    /* MPI waits by polling, so all that lies inside the call differs from look to look. */
    const struct frame *call = thread_communication_frame(thread);
    if (call)
        return (struct site){call, spell_from_own(arena, thread, call)};

    const struct diagnosis *diagnosis = &report->diagnosis;
    /* What a thread that runs was calling at that moment is chance. */
    bool waits = diagnosis->cycle.count > 0 || diagnosis->cause == CAUSE_BLOCKED;
    const struct frame *frame = waits ? waiting_frame(thread) : NULL;
    if (!frame && thread == diagnosis->subject)
        frame = diagnosis->frame;
    if (!frame)
        return (struct site){0};

    const char *name = spell_from_own(arena, thread, frame);
    const char *wait = waits ? spell_wait(arena, thread, frame) : NULL;
    return (struct site){frame, wait ? arena_format(arena, "%s > %s", name, wait) : name};
}

struct site site_of_thread(struct arena *arena, const struct report *report,
                           const struct thread *thread)
{
    if (report_is_snapshot(report) || report->diagnosis.cycle.count > 0)
        return site_of_hang(arena, report, thread);
    return site_of_death(arena, report, thread);
}
