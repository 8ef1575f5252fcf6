/*
 * Where to look in the user's own code: the input that it had, and its call of the code that
 * failed. A step is a claim like any other, so each is given only where the report supports it.
 */
#include "base/debug.h"
#include "diagnose/hangs/activity.h"
#include "diagnose/rules.h"
#include "names/inputs.h"
#include "names/labels.h"
#include "names/roles.h"

/* A quoted string that ends like a file's name: 'scan.tiff'. */
static bool names_a_file(const char *value)
{
    const char *extension = strrchr(value, '.');
    return strchr(value, '\'') && extension && char_is_letter(extension[1]) &&
           strlen(extension) <= sizeof ".parquet'" && !strchr(value, ' ');
}

static bool thread_mentions(const struct thread *thread, const char *path)
{
    const char *name = path_basename(path);
    vector_for_each (frame, &thread->frames) {
        vector_for_each (argument, &frame->arguments) {
            struct slice before = slice_of(argument->value);
            if (slice_drop_suffix(&before, "'") && slice_drop_suffix(&before, name) &&
                (slice_ends_with(before, "/") || slice_ends_with(before, "'")))
                return true;
        }
    }
    return false;
}

static bool others_run_own_code(const struct inquiry *inquiry)
{
    vector_for_each (thread, &inquiry->report->threads)
        if (thread != inquiry->thread && thread_own_frame(thread))
            return true;
    return false;
}

/* Files belong to the process, so of several, the last one opened may be another thread's. */
static const char *likely_input(const struct inquiry *inquiry)
{
    AUTO_ARENA struct arena arena = {0};
    input_list inputs = report_likely_inputs(&arena, inquiry->report);
    const char *latest = NULL;
    const char *mentioned = NULL;
    size_t count = 0;
    vector_for_each (file, &inputs) {
        if (!string_equals((*file)->mode, "read"))
            continue;
        count++;
        latest = (*file)->path;
        if (thread_mentions(inquiry->thread, latest))
            mentioned = latest;
    }
    if (mentioned || count <= 1 || !others_run_own_code(inquiry))
        return mentioned ?: latest;
    debug("advice", "no open file is named: any of the %zu may be another thread's", count);
    return NULL;
}

static void suggest_argument(struct inquiry *inquiry)
{
    vector_for_each (frame, &inquiry->thread->frames) {
        if (frame->role != ROLE_USER || !frame_is_managed(frame) || !frame->function)
            continue;
        vector_for_each (argument, &frame->arguments) {
            if (names_a_file(argument->value)) {
                add_first_step(inquiry, "Try the input that %s was given on its own: %s=%s",
                               frame->function, argument->name, argument->value);
                return;
            }
        }
    }
}

bool input_may_matter(const struct report *report)
{
    enum cause cause = report->diagnosis.cause;
    return report->kind == KIND_CRASH && cause != CAUSE_KILLED &&
           cause != CAUSE_MAPPED_FILE_FAULT && cause != CAUSE_ILLEGAL_INSTRUCTION;
}

void input_advice(struct inquiry *inquiry)
{
    if (!input_may_matter(inquiry->report))
        return;
    const char *input = likely_input(inquiry);
    if (input)
        add_first_step(inquiry, "Try the input that was open at the time on its own: %s",
                       say_path(inquiry, input));
    else
        suggest_argument(inquiry);
}

/* Whether a caller can bring it about by what it passes. */
static bool arguments_may_matter(const struct inquiry *inquiry)
{
    switch (inquiry->report->diagnosis.cause) {
    case CAUSE_NULL_DEREFERENCE:
    case CAUSE_BAD_ADDRESS:
    case CAUSE_STACK_CORRUPTION:
    case CAUSE_ARITHMETIC:
    case CAUSE_ASSERTION:
    case CAUSE_UNCAUGHT_EXCEPTION:
    case CAUSE_ABORT:
    case CAUSE_PANIC:
    case CAUSE_BUFFER_OVERFLOW:
        return true;
    case CAUSE_UNKNOWN:
        return is_memory_fault(inquiry);
    default:
        return false;
    }
}

/* The user's call of the code that failed: from another language, if that code is theirs too. */
static const struct frame *find_call(const struct inquiry *inquiry)
{
    const struct frame *blamed = inquiry->blamed;
    vector_for_each (frame, &inquiry->thread->frames)
        if (frame > blamed && frame->role == ROLE_USER && frame->line && !frame->native_method &&
            (blamed->role != ROLE_USER || frame_is_managed(frame)))
            return frame;
    return NULL;
}

/* The library that `caller` called, which may have handed the work on to another. */
static const char *name_callee(const struct inquiry *inquiry, const struct frame *caller)
{
    const struct frame *entry = thread_library_entry(inquiry->thread);
    if (entry && entry->package && caller == thread_own_frame(inquiry->thread))
        return entry->package;
    return inquiry->report->diagnosis.culprit;
}

/* After a bad pointer, the call that passed it is the first place to look. */
static void suggest_call(struct inquiry *inquiry, const struct frame *caller)
{
    struct arena *arena = &inquiry->report->arena;
    const char *callee = name_callee(inquiry, caller);
    if (!callee)
        return;
    const char *step =
        say(inquiry, "Check what %s passes to %s at %s.", label_function(arena, caller), callee,
            label_place(arena, caller) ?: "that call");
    if (is_memory_fault(inquiry))
        add_first_step(inquiry, "%s", step);
    else
        add_next_step(inquiry, "%s", step);
}

/* Java's Unsafe goes to whatever address it is given, so a fault there is not the JVM's doing. */
static bool calls_unsafe(const struct inquiry *inquiry)
{
    vector_for_each (frame, &inquiry->thread->frames)
        if (frame_is_managed(frame))
            return string_contains_any(frame->function, "Unsafe.get", "Unsafe.put", "Unsafe.copy",
                                       "Unsafe.set");
    return false;
}

static void suggest_for_runtime(struct inquiry *inquiry)
{
    const struct diagnosis *diagnosis = &inquiry->report->diagnosis;
    if (diagnosis->culprit && is_memory_fault(inquiry) && diagnosis->next_steps.count < 2)
        add_next_step(inquiry,
                      "The fault is inside %s. Suspect native libraries that damage its memory "
                      "first; then try its latest release, and report it there.",
                      diagnosis->culprit);
}

void culprit_advice(struct inquiry *inquiry)
{
    struct report *report = inquiry->report;
    const struct frame *blamed = inquiry->blamed;
    if (!blamed || report_is_snapshot(report) || !arguments_may_matter(inquiry))
        return;
    if (blamed->language == LANGUAGE_JULIA && is_memory_fault(inquiry))
        add_first_step(inquiry, "Julia code faults only through `@inbounds` or an `unsafe_` "
                                "function: `julia --check-bounds=yes` finds the first kind.");
    if (frame_is_managed(blamed) && blamed->role != ROLE_LIBRARY)
        return;

    const struct frame *caller = find_call(inquiry);
    if (blamed->role == ROLE_RUNTIME && !calls_unsafe(inquiry))
        suggest_for_runtime(inquiry);
    else if (caller)
        suggest_call(inquiry, caller);
    else if (report->diagnosis.cause == CAUSE_NULL_DEREFERENCE && blamed->role == ROLE_USER &&
             blamed->line)
        add_next_step(inquiry, "Find out why the pointer used at %s is null.",
                      label_place(&report->arena, blamed));
    else
        debug("advice", "no place to look is given: no frame of the user's has a line");
}

static const char *say_call(const struct inquiry *inquiry, const struct thread *thread)
{
    struct arena *arena = &inquiry->report->arena;
    const struct frame *own = thread_own_frame(thread);
    const struct frame *entry = thread_library_entry(thread);
    const char *place = label_place(arena, own);
    return say(inquiry, "%s%s%s is in a call of %s, of %s", label_function(arena, own),
               place ? " at " : "", place ?: "", label_function(arena, entry),
               label_package(arena, entry));
}

static bool calls_library(const struct thread *thread)
{
    const struct frame *entry = thread_library_entry(thread);
    return entry && entry->package;
}

static bool has_package(const struct thread *thread, const char *package)
{
    vector_for_each (frame, &thread->frames)
        if (frame->role == ROLE_LIBRARY && string_equals(frame->package, package))
            return true;
    return false;
}

/* Whether the user's code is in a call that has reached a library of the worker's. */
static bool is_client_of(const struct thread *thread, const struct thread *worker)
{
    if (!calls_library(thread))
        return false;
    const struct frame *own = thread_own_frame(thread);
    for (const struct frame *frame = thread->frames.items; frame < own; frame++)
        if (frame->role == ROLE_LIBRARY && frame->package && has_package(worker, frame->package))
            return true;
    return false;
}

/* NULL unless there is just one. */
static const struct thread *find_client(const struct inquiry *inquiry)
{
    const struct thread *client = NULL;
    vector_for_each (thread, &inquiry->report->threads) {
        if (!is_client_of(thread, inquiry->thread))
            continue;
        if (client) {
            debug("advice", "no caller is named: several threads are in the library that failed");
            return NULL;
        }
        client = thread;
    }
    return client;
}

/* A library's own thread does what another thread has asked of the library. */
static void name_client(struct inquiry *inquiry)
{
    struct report *report = inquiry->report;
    const struct thread *client = find_client(inquiry);
    if (!client)
        return;
    *vector_insert(&report->arena, &report->diagnosis.evidence, 0) =
        say(inquiry, "This thread runs only library code. In %s, %s.",
            label_thread(&report->arena, report, client), say_call(inquiry, client));
    const struct frame *own = thread_own_frame(client);
    if (arguments_may_matter(inquiry) && own->line && own->file)
        add_first_step(inquiry, "Check what %s passes to %s at %s.",
                       label_function(&report->arena, own), thread_library_entry(client)->package,
                       label_place(&report->arena, own));
}

void library_advice(struct inquiry *inquiry)
{
    if (report_is_snapshot(inquiry->report)) {
        if (calls_library(inquiry->thread) && !thread_communication(inquiry->thread))
            add_evidence(inquiry, "%s.", say_call(inquiry, inquiry->thread));
    } else if (!thread_own_frame(inquiry->thread)) {
        name_client(inquiry);
    }
}
