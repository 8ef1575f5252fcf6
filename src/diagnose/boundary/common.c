#include "diagnose/boundary/rules.h"
#include "names/labels.h"
#include "names/roles.h"

bool frame_is_native_application(const struct frame *frame)
{
    return !frame_is_managed(frame) && frame->language != LANGUAGE_JIT &&
           (frame->module || frame->function) &&
           (frame->role == ROLE_USER || (frame->role == ROLE_LIBRARY && !frame->inlined));
}

static const struct frame *end_of(const struct thread *thread)
{
    return thread->frames.count ? vector_last(&thread->frames) + 1 : NULL;
}

const struct frame *thread_native_frame(const struct thread *thread)
{
    vector_for_each (frame, &thread->frames)
        if (!frame->handler && frame_is_native_application(frame))
            return frame;
    return NULL;
}

const struct frame *thread_find_function(const struct thread *thread, const struct frame *first,
                                         const char *const *patterns)
{
    for (const struct frame *frame = first; frame && frame < end_of(thread); frame++)
        if (!frame_is_native_application(frame) && name_matches_any(frame->function, patterns))
            return frame;
    return NULL;
}

/* Glue calls a runtime on its own account, except in the call that it makes for the user. */
static bool ends_call(const struct frame *frame)
{
    return frame_is_native_application(frame) || frame->role == ROLE_GLUE ||
           frame->part == PART_STARTUP;
}

static bool is_restricted(const struct runtime_call *call)
{
    const struct interface *interface = dialect_interface(call->runtime);
    const char *function = call->function;
    if (!function)
        return call->caller && interface->functions;
    return name_matches_any(function, interface->functions) &&
           !name_matches_any(function, interface->unrestricted);
}

struct runtime_call find_runtime_call(const struct judgement *judgement,
                                      const struct thread *thread)
{
    struct runtime_call call = {0};
    const struct frame *frame = thread_top_frame(thread);
    for (; frame && frame < end_of(thread) && !ends_call(frame); frame++) {
        call.runs_managed_code |= frame_is_managed(frame);
        if (frame_is_managed(frame))
            call.entry = NULL;
        else if (frame->role == ROLE_RUNTIME)
            call.entry = frame;
    }
    if (!call.entry || frame == end_of(thread) ||
        (frame->role == ROLE_GLUE && !frame_interface(frame)->calls_out))
        return (struct runtime_call){0};
    call.runtime = dialect_of_frame(call.entry);
    call.caller = frame_is_native_application(frame) ? frame : NULL;
    const char *tail_caller = judgement->report->boundary.tail_caller;
    call.function =
        tail_caller && thread->failing && call.caller ? tail_caller : call.entry->function;
    return is_restricted(&call) ? call : (struct runtime_call){0};
}

struct thread_clearance find_clearance(const struct judgement *judgement,
                                       const struct thread *thread, const struct dialect *runtime)
{
    vector_for_each (known, &judgement->report->boundary.clearances)
        if (known->thread == thread->id && dialect_find(known->runtime) == runtime)
            return *known;
    return (struct thread_clearance){0};
}

bool is_own_crash(const struct judgement *judgement)
{
    enum cause cause = judgement->report->diagnosis.cause;
    return judgement->report->kind == KIND_CRASH && cause != CAUSE_KILLED &&
           cause != CAUSE_OUT_OF_MEMORY && cause != CAUSE_GPU_KERNEL_EXCEPTION &&
           cause != CAUSE_DEADLOCK;
}

const struct dialect *find_complaint(const struct judgement *judgement, enum root_cause root_cause)
{
    vector_for_each (message, &judgement->report->messages) {
        const struct dialect *dialect = dialect_complaining(message->text, root_cause);
        if (dialect)
            return dialect;
    }
    return dialect_complaining(judgement->report->exception.message, root_cause);
}

const char *frame_file_name(const struct frame *frame)
{
    return frame ? path_basename(frame->module) : NULL;
}

const char *say_code(const struct judgement *judgement, const struct frame *frame,
                     const char *otherwise)
{
    if (!frame || !frame->function)
        return frame_file_name(frame) ?: otherwise;
    const char *function = label_function(&judgement->report->arena, frame);
    return frame->module && !frame_is_managed(frame)
               ? say(judgement, "%s in %s", function, frame_file_name(frame))
               : function;
}

const char *fix_for_caller(const struct judgement *judgement, enum root_cause root_cause,
                           const char *in_c)
{
    vector_for_each (frame, &judgement->thread->frames) {
        const char *fix = frame->handler ? NULL : dialect_fix(dialect_of_frame(frame), root_cause);
        if (fix)
            return fix;
    }
    return in_c;
}
