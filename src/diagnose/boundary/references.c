/* Native code that mishandles a runtime's objects: their references, or a pending exception. */
#include "diagnose/boundary/rules.h"
#include "names/labels.h"

static const char *say_place(const struct judgement *judgement, const struct kept_pointer *kept)
{
    if (kept->on_heap)
        return "a field of an object on the heap";
    return kept->variable ? say(judgement, "the variable %s", kept->variable) : "a static variable";
}

static const char *say_lapse(const struct judgement *judgement, const struct kept_pointer *kept)
{
    const char *place = say_place(judgement, kept);
    if (!kept->value.known)
        return "a reference that is no longer valid: it was deleted, or was local to an earlier "
               "call";
    switch (kept->lapse) {
    case LAPSE_DELETED:
        return say(judgement, "a global reference that has been deleted, and is still in %s",
                   place);
    case LAPSE_DELETED_LOCAL:
        return "a local reference that it had deleted";
    case LAPSE_OTHER_THREAD:
        return say(judgement,
                   "a local reference of another thread, which it kept in %s. Such a one is valid "
                   "only on its own thread, until the native method that got it returns",
                   place);
    case LAPSE_WEAK:
        return say(judgement, "a weak reference, kept in %s, whose object has been collected",
                   place);
    case LAPSE_UNMARKED:
        return say(judgement,
                   "an object that has been garbage-collected. It kept that in %s, where the "
                   "collector does not look",
                   place);
    default:
        return say(judgement,
                   "a local reference that it kept in %s. A local reference is valid only on its "
                   "own thread, until the native method that got it returns",
                   place);
    }
}

static const char *fix_for_lapse(const struct dialect *runtime, enum lapse lapse)
{
    if (lapse == LAPSE_DELETED)
        return "Call `DeleteGlobalRef` only after the last use, and set the variable to null then.";
    if (lapse == LAPSE_DELETED_LOCAL)
        return "Call `DeleteLocalRef` only after the last use.";
    if (lapse == LAPSE_WEAK)
        return "Take a `NewLocalRef` of the weak reference and check that for null, or keep what "
               "`NewGlobalRef` returns.";
    return dialect_fix(runtime, ROOT_CAUSE_STALE_REFERENCE);
}

static const struct dialect *calling_runtime(const struct thread *thread)
{
    vector_for_each (frame, &thread->frames)
        if (!frame->handler && frame_is_managed(frame))
            return dialect_of_frame(frame);
    return NULL;
}

bool stale_reference_root_cause(struct judgement *judgement, struct finding *finding)
{
    const struct boundary *boundary = &judgement->report->boundary;
    const struct kept_pointer *kept = &boundary->dead_reference;
    if (!kept->value.known || kept->lapse == LAPSE_UNCOUNTED)
        kept = &boundary->local_reference;
    const struct dialect *complainer = find_complaint(judgement, ROOT_CAUSE_STALE_REFERENCE);
    const struct dialect *runtime = complainer;
    if (!runtime && kept->value.known)
        runtime = find_runtime_call(judgement, judgement->thread).runtime;
    if (!runtime && kept->lapse == LAPSE_UNMARKED) /* macros read such an object in place */
        runtime = calling_runtime(judgement->thread);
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
        .summary = say(judgement, "%s gave %s %s.", code, dialect_interface(runtime)->title,
                       say_lapse(judgement, kept)),
        .fix = fix_for_lapse(runtime, kept->lapse),
        .culprit = frame_file_name(caller),
    };
    return true;
}

/* Managed code that runs further in would have taken the exception. */
static const struct frame *find_ignorer(const struct thread *thread)
{
    const struct frame *native = thread_native_frame(thread);
    vector_for_each (frame, &thread->frames)
        if (native && frame < native && !frame->handler && frame_is_managed(frame))
            return NULL;
    return native;
}

/* The runtime whose pending exception explains the crash, or NULL. */
static const struct dialect *find_raiser(const struct judgement *judgement,
                                         const struct runtime_call *call, bool met_null)
{
    const struct dialect *runtime = call->runtime ?: calling_runtime(judgement->thread);
    if (dialect_interface(runtime)->cleans_up_while_raising)
        return call->runtime && met_null ? runtime : NULL;
    return call->runtime || met_null ? runtime : NULL;
}

static const char *say_pending(const struct judgement *judgement)
{
    const struct boundary *boundary = &judgement->report->boundary;
    if (boundary->pending_exception && boundary->pending_message)
        return say(judgement, "%s (%s)", boundary->pending_exception, boundary->pending_message);
    return boundary->pending_exception ?: "an exception";
}

bool pending_exception_root_cause(struct judgement *judgement, struct finding *finding)
{
    const struct frame *native = find_ignorer(judgement->thread);
    struct runtime_call call = find_runtime_call(judgement, judgement->thread);
    const struct dialect *runtime = find_complaint(judgement, ROOT_CAUSE_PENDING_EXCEPTION);
    bool met_null = judgement->report->diagnosis.cause == CAUSE_NULL_DEREFERENCE;
    if (!runtime && judgement->report->boundary.pending_exception && native)
        runtime = find_raiser(judgement, &call, met_null);
    if (!is_own_crash(judgement) || !dialect_fix(runtime, ROOT_CAUSE_PENDING_EXCEPTION))
        return false;

    const struct interface *interface = dialect_interface(runtime);
    const char *code = say_code(judgement, native, "Native code");
    bool passed_null = call.runtime && met_null;
    *finding = (struct finding){
        .root_cause = ROOT_CAUSE_PENDING_EXCEPTION,
        .confidence = passed_null && !interface->cleans_up_while_raising ? CONFIDENCE_CERTAIN
                                                                         : CONFIDENCE_LIKELY,
        .title = say(judgement, "%s went on with an exception pending", code),
        .summary = say(judgement,
                       "An earlier call of %s raised %s. %s did not check for that, and went on%s.",
                       interface->title, say_pending(judgement), code,
                       passed_null ? " with the null that it got" : ""),
        .fix = dialect_fix(runtime, ROOT_CAUSE_PENDING_EXCEPTION),
        .culprit = frame_file_name(native),
    };
    return true;
}

void pending_exception_advice(struct judgement *judgement)
{
    if (judgement->report->boundary.pending_exception)
        add_evidence(judgement,
                     "%s had been raised and was still pending: look for a call whose "
                     "failure was not checked.",
                     say_pending(judgement));
}

/* The function that drops the last reference need not be the one that lost the others. */
static const char *name_suspect(struct judgement *judgement, const char **module)
{
    const struct boundary *boundary = &judgement->report->boundary;
    const struct frame *native = find_ignorer(judgement->thread);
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

static bool blame_uncounted(struct judgement *judgement, struct finding *finding)
{
    const struct kept_pointer *kept = &judgement->report->boundary.dead_reference;
    const struct frame *caller = thread_native_frame(judgement->thread);
    if (kept->lapse != LAPSE_UNCOUNTED || !is_own_crash(judgement))
        return false;
    const char *code = say_code(judgement, caller, "Native code");
    *finding = (struct finding){
        .root_cause = ROOT_CAUSE_REFERENCE_COUNT,
        .confidence = CONFIDENCE_LIKELY,
        .title = say(judgement, "%s used an object that had been freed", code),
        .summary = say(judgement,
                       "%s kept a pointer to it in %s, but the object's reference count did not "
                       "include that, so nothing kept it alive.",
                       code, say_place(judgement, kept)),
        .fix = "Call `Py_INCREF` where the object is stored, since an argument is only borrowed, "
               "and `Py_DECREF` only once it is no longer kept.",
        .culprit = frame_file_name(caller),
    };
    return true;
}

bool reference_count_root_cause(struct judgement *judgement, struct finding *finding)
{
    if (blame_uncounted(judgement, finding))
        return true;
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
