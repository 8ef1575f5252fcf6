/* Native code that mishandles a runtime's objects: their references, or a pending exception. */
#include "diagnose/boundary/rules.h"
#include "names/labels.h"

static const char *say_kept_reference(const struct judgement *judgement)
{
    const struct kept_pointer *kept = &judgement->report->boundary.local_reference;
    if (!kept->value.known)
        return "a reference that is no longer valid";
    return say(judgement, "a local reference that it kept in %s%s",
               kept->variable ? "the variable " : "a static variable", kept->variable ?: "");
}

bool stale_reference_root_cause(struct judgement *judgement, struct finding *finding)
{
    const struct kept_pointer *kept = &judgement->report->boundary.local_reference;
    const struct dialect *complainer = find_complaint(judgement, ROOT_CAUSE_STALE_REFERENCE);
    struct runtime_call call = find_runtime_call(judgement->thread);
    const struct dialect *runtime = complainer ?: kept->value.known ? call.runtime : NULL;
    if (!is_own_crash(judgement) || !dialect_fix(runtime, ROOT_CAUSE_STALE_REFERENCE))
        return false;

    const struct frame *caller = thread_native_frame(judgement->thread);
    const char *code = say_code(judgement, caller, "Native code");
    if (kept->holds)
        add_evidence(judgement, "The reference's slot now holds a %s.", kept->holds);
    *finding = (struct finding){
        .root_cause = ROOT_CAUSE_STALE_REFERENCE,
        .confidence = complainer ? CONFIDENCE_CERTAIN : CONFIDENCE_LIKELY,
        .title = say(judgement, "%s used a stale reference", code),
        .summary = say(judgement,
                       "%s gave %s %s. A local reference is valid only until the native method "
                       "that got it returns.",
                       code, dialect_interface(runtime)->title, say_kept_reference(judgement)),
        .fix = dialect_fix(runtime, ROOT_CAUSE_STALE_REFERENCE),
        .culprit = frame_file_name(caller),
    };
    return true;
}

/* Managed code that runs further in would have taken the exception. */
static const struct frame *find_ignorer(const struct thread *thread, const struct frame **managed)
{
    const struct frame *native = thread_native_frame(thread);
    *managed = NULL;
    vector_for_each (frame, &thread->frames)
        if (!*managed && !frame->handler && frame_is_managed(frame))
            *managed = frame;
    return native && (!*managed || *managed > native) ? native : NULL;
}

bool pending_exception_root_cause(struct judgement *judgement, struct finding *finding)
{
    const struct boundary *boundary = &judgement->report->boundary;
    const struct frame *managed, *native = find_ignorer(judgement->thread, &managed);
    struct runtime_call call = find_runtime_call(judgement->thread);
    const struct dialect *runtime = find_complaint(judgement, ROOT_CAUSE_PENDING_EXCEPTION);
    bool met_null = judgement->report->diagnosis.cause == CAUSE_NULL_DEREFERENCE;
    if (!runtime && boundary->pending_exception && native)
        runtime = call.runtime ?: met_null && managed ? dialect_of_frame(managed) : NULL;
    if (!is_own_crash(judgement) || !dialect_fix(runtime, ROOT_CAUSE_PENDING_EXCEPTION))
        return false;

    const char *code = say_code(judgement, native, "Native code");
    const char *exception = boundary->pending_exception ?: "an exception";
    const char *message =
        boundary->pending_message ? say(judgement, " (%s)", boundary->pending_message) : "";
    *finding = (struct finding){
        .root_cause = ROOT_CAUSE_PENDING_EXCEPTION,
        .confidence = call.runtime && met_null ? CONFIDENCE_CERTAIN : CONFIDENCE_LIKELY,
        .title = say(judgement, "%s went on with an exception pending", code),
        .summary = say(judgement,
                       "An earlier call of %s failed with %s%s. %s did not check for that, and "
                       "went on with the null that it got.",
                       dialect_interface(runtime)->title, exception, message, code),
        .fix = dialect_fix(runtime, ROOT_CAUSE_PENDING_EXCEPTION),
        .culprit = frame_file_name(native),
    };
    return true;
}

/* The function that drops the last reference need not be the one that lost the others. */
static const char *name_suspect(struct judgement *judgement, const char **module)
{
    const struct boundary *boundary = &judgement->report->boundary;
    const struct frame *managed, *native = find_ignorer(judgement->thread, &managed);
    const struct native_callee *callee = boundary->callees.items;
    if (native) {
        *module = frame_file_name(native);
        return say_code(judgement, native, NULL);
    }
    if (boundary->callees.count == 0 || !callee->name || !callee->module)
        return NULL;
    *module = path_basename(callee->module);
    return say(judgement, "%s in %s", callee->name, *module);
}

static const char *say_loss(const struct judgement *judgement, const struct dialect *complainer)
{
    const struct kept_pointer *object = &judgement->report->boundary.freed_object;
    if (complainer)
        return say(judgement,
                   "%s found that an object which is still in use has no references left",
                   complainer->title);
    return say(judgement, "The variable %s still holds a %s that has been freed",
               object->variable ?: "of a frame", object->holds ?: "value");
}

bool reference_count_root_cause(struct judgement *judgement, struct finding *finding)
{
    const struct dialect *complainer = find_complaint(judgement, ROOT_CAUSE_REFERENCE_COUNT);
    if (!is_own_crash(judgement) ||
        (!complainer && !judgement->report->boundary.freed_object.freed))
        return false;

    const char *module = NULL, *suspect = name_suspect(judgement, &module);
    if (suspect)
        add_evidence(judgement, "The last native call was of %s; an earlier one may be at fault.",
                     suspect);
    *finding = (struct finding){
        .root_cause = ROOT_CAUSE_REFERENCE_COUNT,
        .confidence = complainer && !suspect ? CONFIDENCE_CERTAIN : CONFIDENCE_LIKELY,
        .title = suspect && complainer
                     ? say(judgement, "Wrong reference count, probably in %s", suspect)
                     : "Native code got a reference count wrong",
        .summary = say(judgement, "%s: native code gave up a reference that it did not own.",
                       say_loss(judgement, complainer)),
        .fix = dialect_fix(complainer, ROOT_CAUSE_REFERENCE_COUNT)
                   ?: fix_for_caller(judgement, ROOT_CAUSE_REFERENCE_COUNT, NULL),
        .culprit = complainer ? module : NULL,
    };
    return true;
}
