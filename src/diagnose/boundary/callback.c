/* Native code calls a callback whose managed owner has been collected. */
#include "base/debug.h"
#include "diagnose/boundary/rules.h"
#include "names/labels.h"
#include "names/roles.h"

enum { POINTER_ALIGNMENT = 8 };

static bool has_run_managed_code(const struct judgement *judgement, const struct frame *caller)
{
    vector_for_each (frame, &judgement->thread->frames)
        if (caller && frame < caller && frame_is_managed(frame) && !frame->handler)
            return true;
    return false;
}

/* Whether `caller` entered an FFI as C enters a closure, and no managed code has run since. */
static bool fails_on_way_in(const struct judgement *judgement, const struct frame *caller)
{
    if (caller == judgement->top || caller[-1].role != ROLE_GLUE ||
        !frame_interface(caller - 1)->calls_out)
        return false;
    for (const struct frame *frame = judgement->top; frame < caller; frame++)
        if (frame_is_managed(frame) ||
            name_matches_any(frame->function, frame_interface(frame)->calls_out))
            return false;
    /* An argument of the wrong type faults in the strlen or memcpy that converts it. */
    return judgement->top->role != ROLE_SYSTEM;
}

/* An FFI that is loaded, and that has a fix: the one that made the call, or else any. */
static const struct dialect *find_ffi(const struct judgement *judgement, bool must_unmap)
{
    vector_for_each (module, &judgement->report->modules) {
        const struct dialect *dialect = dialect_of_module(module->path);
        if (dialect && dialect->role == ROLE_GLUE &&
            dialect_fix(dialect, ROOT_CAUSE_COLLECTED_CALLBACK) &&
            (!must_unmap || dialect_interface(dialect)->unmaps_callbacks))
            return dialect;
    }
    return NULL;
}

/* Such an address lies between the libraries, where mmap puts things. */
static bool jumps_to_unmapped_page(const struct judgement *judgement, const struct frame *caller)
{
    const struct fault *fault = &judgement->report->fault;
    enum { REGION_BITS = 36 };
    return fault->access == ACCESS_EXECUTE && caller == judgement->top + 1 &&
           !fault->mapping.path && fault->address.value % POINTER_ALIGNMENT == 0 &&
           caller->address.value >> REGION_BITS &&
           (fault->address.value >> REGION_BITS) - (caller->address.value >> REGION_BITS) + 1 <= 2;
}

bool collected_callback_root_cause(struct judgement *judgement, struct finding *finding)
{
    const struct kept_pointer *callback = &judgement->report->boundary.callback;
    const struct frame *caller = thread_native_frame(judgement->thread);
    const struct dialect *ffi = find_complaint(judgement, ROOT_CAUSE_COLLECTED_CALLBACK);
    bool complained = ffi && judgement->report->diagnosis.cause == CAUSE_ABORT;
    bool has_symptom = caller && judgement->top && is_memory_fault(judgement) &&
                       fails_on_way_in(judgement, caller);
    /* libffi takes as much stack as a closure has arguments, and a freed one may claim billions. */
    bool overflows = judgement->report->diagnosis.cause == CAUSE_STACK_OVERFLOW;
    if (!is_own_crash(judgement) || (overflows && !(has_symptom && callback->freed)))
        return false;
    if (!ffi && caller && jumps_to_unmapped_page(judgement, caller))
        ffi = find_ffi(judgement, true);
    if (has_symptom && callback->value.known && !callback->freed &&
        !frame_interface(judgement->top)->calls_out) {
        debug("rule", "the callback is not free memory, and libffi could read its description");
        return false;
    }
    /* Of the many fields within reach, a free one need not be the one that was called. */
    bool called_freed =
        callback->freed && !(callback->on_heap && has_run_managed_code(judgement, caller));
    if (!ffi && !called_freed && !has_symptom)
        return false;

    const char *code = say_code(judgement, caller, "Native code");
    const char *fix = dialect_fix(ffi, ROOT_CAUSE_COLLECTED_CALLBACK)
                          ?: fix_for_caller(judgement, ROOT_CAUSE_COLLECTED_CALLBACK, NULL)
                          ?: dialect_fix(find_ffi(judgement, false), ROOT_CAUSE_COLLECTED_CALLBACK);
    if (callback->freed)
        add_evidence(judgement, "The callback's code, at %#" PRIx64 ", is free memory.",
                     callback->value.value);
    *finding = (struct finding){
        .root_cause = ROOT_CAUSE_COLLECTED_CALLBACK,
        .confidence =
            complained || (callback->freed && has_symptom) ? CONFIDENCE_CERTAIN : CONFIDENCE_LIKELY,
        .title = say(judgement, "%s called a callback that had been garbage-collected",
                     frame_file_name(caller) ?: "Native code"),
        .summary = say(judgement,
                       "%s called the callback%s%s that it was given earlier. Nothing else had a "
                       "reference to that, and a pointer in C does not keep it alive.",
                       code, callback->variable ? " " : "", callback->variable ?: ""),
        .fix = fix ?: "Keep a reference to the callback for as long as native code may call it.",
    };
    return true;
}
