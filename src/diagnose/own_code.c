/*
 * Where to look in the user's own code: the input that it had, and its call of the code that
 * failed. A step is a claim like any other, so each is given only where the report supports it.
 */
#include "base/debug.h"
#include "diagnose/boundary/rules.h"
#include "diagnose/hangs/activity.h"
#include "diagnose/pool.h"
#include "diagnose/rules.h"
#include "names/inputs.h"
#include "names/labels.h"
#include "names/packages.h"
#include "names/roles.h"
#include "names/test_runner.h"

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

static bool others_run_own_code(const struct judgement *judgement)
{
    vector_for_each (thread, &judgement->report->threads)
        if (thread != judgement->thread && thread_own_frame(thread))
            return true;
    return false;
}

/* Files belong to the process, so of several, the last one opened may be another thread's. */
static const char *likely_input(const struct judgement *judgement)
{
    AUTO_ARENA struct arena arena = {0};
    input_list inputs = report_likely_inputs(&arena, judgement->report);
    const char *latest = NULL;
    const char *mentioned = NULL;
    size_t count = 0;
    vector_for_each (file, &inputs) {
        if (!string_equals((*file)->mode, "read"))
            continue;
        count++;
        latest = (*file)->path;
        if (thread_mentions(judgement->thread, latest))
            mentioned = latest;
    }
    if (mentioned || count <= 1 || !others_run_own_code(judgement))
        return mentioned ?: latest;
    debug("advice", "no open file is named: any of the %zu may be another thread's", count);
    return NULL;
}

static void suggest_argument(struct judgement *judgement)
{
    vector_for_each (frame, &judgement->thread->frames) {
        if (frame->role != ROLE_USER || !frame_is_managed(frame) || !frame->function)
            continue;
        vector_for_each (argument, &frame->arguments) {
            if (names_a_file(argument->value)) {
                add_first_step(judgement, "Try the input that %s was given on its own: %s=%s",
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

void input_advice(struct judgement *judgement)
{
    if (!input_may_matter(judgement->report))
        return;
    const char *input = likely_input(judgement);
    if (input)
        add_first_step(judgement, "Try the input that was open at the time on its own: %s",
                       say_path(judgement, input));
    else
        suggest_argument(judgement);
}

/* Whether a caller can bring it about by what it passes. */
static bool arguments_may_matter(const struct judgement *judgement)
{
    switch (judgement->report->diagnosis.cause) {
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
    case CAUSE_HEAP_CORRUPTION: /* which the guard caught in a library */
        return judgement->report->diagnosis.culprit && judgement->blamed &&
               judgement->blamed->role == ROLE_LIBRARY;
    case CAUSE_UNKNOWN:
        return is_memory_fault(judgement);
    default:
        return false;
    }
}

/* The user's call of the code that failed: from another language, if that code is theirs too. */
static const struct frame *find_call(const struct judgement *judgement)
{
    const struct frame *blamed = judgement->blamed;
    vector_for_each (frame, &judgement->thread->frames)
        if (frame > blamed && frame->role == ROLE_USER && frame->line && !frame->native_method &&
            (blamed->role != ROLE_USER || frame_is_managed(frame)))
            return frame;
    return NULL;
}

/* The library that `caller` called, which may have handed the work on to another. */
static const char *name_callee(const struct judgement *judgement, const struct frame *caller)
{
    const struct frame *entry = thread_library_entry(judgement->thread);
    if (entry && entry->package && caller == thread_own_frame(judgement->thread))
        return entry->package;
    if (judgement->report->diagnosis.culprit)
        return judgement->report->diagnosis.culprit;
    const struct frame *carrier = find_carrier(judgement);
    return carrier ? carrier->package : NULL;
}

/* After a bad pointer, the call that passed it is the first place to look. */
static void suggest_call(struct judgement *judgement, const struct frame *caller)
{
    struct arena *arena = &judgement->report->arena;
    const char *callee = name_callee(judgement, caller);
    if (!callee)
        return;
    const char *step =
        say(judgement, "Check what %s passes to %s at %s.", label_function(arena, caller), callee,
            label_place(arena, caller) ?: "that call");
    if (is_memory_fault(judgement))
        add_first_step(judgement, "%s", step);
    else
        add_next_step(judgement, "%s", step);
}

/* Java's Unsafe goes to whatever address it is given, so a fault there is not the JVM's doing. */
static bool calls_unsafe(const struct judgement *judgement)
{
    vector_for_each (frame, &judgement->thread->frames)
        if (frame_is_managed(frame))
            return string_contains_any(frame->function, "Unsafe.get", "Unsafe.put", "Unsafe.copy",
                                       "Unsafe.set");
    return false;
}

static void suggest_for_runtime(struct judgement *judgement)
{
    const struct diagnosis *diagnosis = &judgement->report->diagnosis;
    if (diagnosis->culprit && is_memory_fault(judgement) && diagnosis->next_steps.count < 2)
        add_next_step(judgement,
                      "The fault is inside %s. Suspect native libraries that damage its memory "
                      "first; then try its latest release, and report it there.",
                      diagnosis->culprit);
}

/* Without lines, the function that was called is still a place to look. */
static bool suggest_callee(struct judgement *judgement)
{
    const struct frame *own = thread_own_frame(judgement->thread);
    if (!own || own <= judgement->top || !own[-1].function || own[-1].part ||
        !is_memory_fault(judgement) || !report_is_first_hand(judgement->report) ||
        judgement->report->diagnosis.cause == CAUSE_STACK_CORRUPTION)
        return false;
    struct arena *arena = &judgement->report->arena;
    add_next_step(judgement, "Check what %s passes to %s, and that it is still valid.",
                  own->function ? label_function(arena, own) : frame_file_name(own),
                  label_function(arena, own - 1));
    return true;
}

void culprit_advice(struct judgement *judgement)
{
    struct report *report = judgement->report;
    const struct frame *blamed = judgement->blamed;
    if (!blamed || report_is_snapshot(report) || !arguments_may_matter(judgement) ||
        pointer_has_origin(report))
        return;
    if (blamed->language == LANGUAGE_JULIA && is_memory_fault(judgement) &&
        report->fault.access != ACCESS_EXECUTE)
        add_first_step(judgement, "Julia code faults only through `@inbounds` or an `unsafe_` "
                                  "function: `julia --check-bounds=yes` finds the first kind.");
    if (frame_is_managed(blamed) && blamed->role != ROLE_LIBRARY)
        return;

    const struct frame *caller = find_call(judgement);
    if (blamed->role == ROLE_RUNTIME && !calls_unsafe(judgement) &&
        (report->diagnosis.culprit || !find_carrier(judgement)))
        suggest_for_runtime(judgement);
    else if (caller)
        suggest_call(judgement, caller);
    else if (report->diagnosis.cause == CAUSE_NULL_DEREFERENCE && blamed->role == ROLE_USER &&
             blamed->line)
        add_next_step(judgement, "Find out why the pointer used at %s is null.",
                      label_place(&report->arena, blamed));
    else if (!suggest_callee(judgement))
        debug("advice", "no place to look is given: no frame of the user's has a line");
}

/* "count_by_user at daily.py:23 is in a call of aggregate, of pyarrow 25.0.0" */
static const char *say_call(const struct judgement *judgement, const struct frame *caller,
                            const struct frame *callee)
{
    struct arena *arena = &judgement->report->arena;
    const char *place = label_place(arena, caller);
    const char *who =
        say(judgement, "%s%s%s", label_function(arena, caller), place ? " at " : "", place ?: "");
    if (!callee)
        return say(judgement, "%s waits for it", who);
    const char *owner = label_package(arena, callee);
    if (!owner && path_is_shared_library(callee->module))
        owner = path_basename(callee->module);
    return say(judgement, "%s is in a call of %s%s%s", who, label_function(arena, callee),
               owner ? ", of " : "", owner ?: "");
}

static const char *say_worker(const struct judgement *judgement, const struct client *client)
{
    if (client->pool)
        return say(judgement, "This thread is a worker of %s", client->pool);
    return thread_own_frame(judgement->thread) ? "This thread is a library's own"
                                               : "This thread runs only library code";
}

/* A pool's thread does what another thread has asked of the pool. */
static void name_client(struct judgement *judgement)
{
    struct report *report = judgement->report;
    struct diagnosis *diagnosis = &report->diagnosis;
    struct client client = pool_find_client(report, judgement->thread);
    if (!client.thread)
        return;
    diagnosis->client = client.thread;
    diagnosis->client_thread = client.thread->id;
    judgement->behalf = client.caller;
    *vector_insert(&report->arena, &diagnosis->evidence, 0) =
        say(judgement, "%s. In %s, %s.", say_worker(judgement, &client),
            label_thread(&report->arena, report, client.thread),
            say_call(judgement, client.caller, client.callee));

    const struct frame *callee = client.callee;
    const char *place = label_place(&report->arena, client.caller);
    if (arguments_may_matter(judgement) && callee && place && !pointer_has_origin(report))
        add_first_step(judgement, "Check what %s passes to %s at %s.",
                       label_function(&report->arena, client.caller),
                       callee->package ?: label_function(&report->arena, callee), place);
}

void library_advice(struct judgement *judgement)
{
    const struct frame *entry = thread_library_entry(judgement->thread);
    if (!report_is_snapshot(judgement->report))
        name_client(judgement);
    else if (entry && entry->package && !thread_communication(judgement->thread))
        add_evidence(judgement, "%s.",
                     say_call(judgement, thread_own_frame(judgement->thread), entry));
}

void test_advice(struct judgement *judgement)
{
    struct report *report = judgement->report;
    string_list words = report_test_command(&report->arena, report);
    AUTO_BUFFER struct buffer command = {0};
    text_add_command(&command, &words);
    if (command.size > 0 && !strchr(command.data, '`') && report->diagnosis.cause != CAUSE_UNKNOWN)
        add_next_step(judgement, "To run only this test: `%s`", command.data);
}
