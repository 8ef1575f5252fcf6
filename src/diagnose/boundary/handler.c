/* A fault that a runtime takes on purpose, and that did not reach the runtime's handler. */
#include "base/debug.h"
#include "diagnose/boundary/rules.h"
#include "diagnose/rules.h"
#include "names/roles.h"

enum { MOST_NAMED = 4 };

/* Generated code without a name belongs to whoever called it. */
static const struct frame *faulting_code(const struct judgement *judgement)
{
    const struct frame *frame = judgement->top;
    while (frame->language == LANGUAGE_JIT && frame < vector_last(&judgement->thread->frames))
        frame++;
    return frame;
}

static bool runs_managed_code(const struct thread *thread)
{
    vector_for_each (frame, &thread->frames)
        if (frame_is_managed(frame))
            return true;
    return false;
}

static enum deliberate_fault classify_fault(const struct judgement *judgement)
{
    const struct frame *top = judgement->top;
    bool is_own_language = top->language && top->language == frame_interface(top)->language;
    bool generated =
        top->language == LANGUAGE_JIT ||
        (is_own_language && (top->address.known || top->interrupted) && !top->native_method);
    enum cause cause = judgement->report->diagnosis.cause;
    if (judgement->report->boundary.safepoint_of)
        return FAULT_PROTECTED_PAGE;
    if (top->part == PART_ABORT) /* the runtime has had the fault, and gives up */
        return 0;
    if (cause == CAUSE_STACK_OVERFLOW && generated)
        return FAULT_MANAGED_OVERFLOW;
    if (cause == CAUSE_STACK_OVERFLOW)
        return runs_managed_code(judgement->thread) ? FAULT_RUNTIME_OVERFLOW : 0;
    if (generated && cause == CAUSE_NULL_DEREFERENCE)
        return judgement->report->fault.access != ACCESS_EXECUTE ? FAULT_NULL_CHECK : 0;
    if (generated && cause == CAUSE_BAD_ADDRESS)
        return string_starts_with(judgement->report->fault.mapping.permissions, "---")
                   ? FAULT_PROTECTED_PAGE
                   : 0;
    return generated && cause == CAUSE_ARITHMETIC ? FAULT_DIVISION : 0;
}

/* The runtime that takes such a fault on purpose, or NULL. */
static const struct dialect *find_taker(const struct judgement *judgement)
{
    if (!is_own_crash(judgement) || !judgement->top)
        return NULL;
    const char *owner = judgement->report->boundary.safepoint_of;
    const struct dialect *runtime =
        owner ? dialect_find(owner) : dialect_of_frame(faulting_code(judgement));
    return dialect_interface(runtime)->deliberate_faults & classify_fault(judgement) ? runtime
                                                                                     : NULL;
}

static const char *say_purpose(enum deliberate_fault fault)
{
    switch (fault) {
    case FAULT_NULL_CHECK:
        return "to check for null";
    case FAULT_PROTECTED_PAGE:
        return "at a safepoint or a check of bounds";
    case FAULT_DIVISION:
        return "to check a division";
    default:
        return "to turn a stack overflow into an exception";
    }
}

struct delivery {
    const struct frame *handler; /* the outermost frame of the first one that is not the system's */
    bool reached_runtime;        /* with the fault's own context, and not by a second signal */
};

static struct delivery follow_delivery(const struct judgement *judgement,
                                       const struct dialect *runtime)
{
    struct delivery delivery = {0};
    for (const struct frame *frame = judgement->top; frame-- > judgement->thread->frames.items;) {
        if ((frame->trampoline || frame->part == PART_TRAMPOLINE) && frame + 1 < judgement->top)
            break;
        delivery.reached_runtime |= dialect_of_frame(frame) == runtime;
        if (!delivery.handler && frame->role != ROLE_SYSTEM && frame->module)
            delivery.handler = frame;
    }
    return delivery;
}

static bool was_stopped_by_debugger(const struct judgement *judgement)
{
    return string_equals(judgement->report->source.trigger, "debugger");
}

/* Where the runtime's entry has no name, the file of the managed frame that used it shows it. */
static bool is_trap(const struct judgement *judgement, const struct interface *interface)
{
    const struct frame *frame = faulting_code(judgement);
    while (!frame->function && frame->role == ROLE_RUNTIME &&
           frame < vector_last(&judgement->thread->frames))
        frame++;
    return name_matches_any(frame->function, interface->trapping_entries) ||
           (judgement->top->language == LANGUAGE_JIT &&
            name_matches_any(frame->file, interface->trapping_entries));
}

/* Some handlers hand a real crash back to the system, so that no frame of theirs is left. */
static bool is_missed(const struct judgement *judgement, const struct interface *interface,
                      enum deliberate_fault fault)
{
    const struct boundary *boundary = &judgement->report->boundary;
    if (!report_is_first_hand(judgement->report) || was_stopped_by_debugger(judgement))
        return false;
    bool overflow = fault == FAULT_MANAGED_OVERFLOW || fault == FAULT_RUNTIME_OVERFLOW;
    return boundary->returned_handler || boundary->safepoint_of ||
           (interface->handler_stays && !overflow) ||
           ((overflow || is_trap(judgement, interface)) && boundary->signal_users.count > 0);
}

static const char *say_suspects(const struct judgement *judgement)
{
    AUTO_ARENA struct arena scratch = {0};
    AUTO_BUFFER struct buffer list = {0};
    string_list names = {0};
    vector_for_each (path, &judgement->report->boundary.signal_users)
        vector_append(&scratch, &names, path_basename(*path));
    text_add_list(&list, &names, MOST_NAMED);
    return say(judgement, "%s", buffer_string(&list));
}

static const char *find_installer(struct judgement *judgement, const struct frame *handler)
{
    const struct boundary *boundary = &judgement->report->boundary;
    if (handler)
        return handler->role == ROLE_RUNTIME ? handler->package : frame_file_name(handler);
    if (boundary->returned_handler) {
        add_evidence(judgement, "That handler has returned; it left its address on the stack.");
        return path_basename(boundary->returned_handler);
    }
    if (boundary->signal_users.count > 0)
        add_evidence(judgement, "Of the libraries that are loaded, %s can set signal handlers.",
                     say_suspects(judgement));
    return boundary->signal_users.count == 1 ? path_basename(boundary->signal_users.items[0])
                                             : NULL;
}

/* Go's stacks are too small for a handler, and it says so when it finds that one ran there. */
static bool blame_missing_flag(struct judgement *judgement, struct finding *finding)
{
    const struct dialect *runtime = find_complaint(judgement, ROOT_CAUSE_REPLACED_HANDLER);
    if (!runtime || !is_own_crash(judgement))
        return false;
    const struct frame *handler = NULL;
    vector_for_each (frame, &judgement->thread->frames)
        if (!handler && frame_is_native_application(frame) && dialect_of_frame(frame) != runtime)
            handler = frame;
    const char *installer = find_installer(judgement, handler);
    *finding = (struct finding){
        .root_cause = ROOT_CAUSE_REPLACED_HANDLER,
        .confidence = CONFIDENCE_CERTAIN,
        .title = say(judgement, "%s installed a signal handler without SA_ONSTACK",
                     installer ?: "Native code"),
        .summary = say(judgement,
                       "A signal was handled on a thread's own stack, which %s does not allow: its "
                       "handler had been replaced by one that lacks that flag.",
                       runtime->title),
        .fix = dialect_fix(runtime, ROOT_CAUSE_REPLACED_HANDLER),
        .culprit = installer,
    };
    return true;
}

/* signal() returns the handler that it replaces, but not that handler's flags. */
static bool blame_lost_information(struct judgement *judgement, const struct dialect *runtime,
                                   const struct frame *handler, struct finding *finding)
{
    const char *signal = judgement->report->signal.name ?: "signal";
    const char *installer =
        find_installer(judgement, handler && dialect_of_frame(handler) != runtime ? handler : NULL);
    *finding = (struct finding){
        .root_cause = ROOT_CAUSE_REPLACED_HANDLER,
        .confidence = CONFIDENCE_LIKELY,
        .title = say(judgement, "%s put %s's %s handler back without SA_SIGINFO",
                     installer ?: "Native code", runtime->title, signal),
        .summary = say(judgement,
                       "This is a fault that %s takes on purpose, %s. Its handler was told nothing "
                       "about the fault, and took it for a crash.",
                       runtime->title, say_purpose(classify_fault(judgement))),
        .fix =
            say(judgement,
                "Have %s save and restore the handler with `sigaction`: `signal` drops its flags.",
                installer ?: "native code"),
        .fallback = dialect_fix(runtime, ROOT_CAUSE_REPLACED_HANDLER),
        .culprit = installer,
    };
    return true;
}

bool replaced_handler_root_cause(struct judgement *judgement, struct finding *finding)
{
    if (blame_missing_flag(judgement, finding))
        return true;
    const struct dialect *runtime = find_taker(judgement);
    if (!runtime)
        return false;
    const struct interface *interface = dialect_interface(runtime);
    enum deliberate_fault fault = classify_fault(judgement);
    struct delivery delivery = follow_delivery(judgement, runtime);
    if (delivery.reached_runtime && judgement->report->boundary.handler_uninformed)
        return blame_lost_information(judgement, runtime, delivery.handler, finding);
    if (delivery.reached_runtime ||
        (!delivery.handler && !is_missed(judgement, interface, fault))) {
        debug("rule", "nothing shows that the fault was kept from the runtime's handler");
        return false;
    }

    const char *signal = judgement->report->signal.name ?: "signal";
    const char *installer = find_installer(judgement, delivery.handler);
    const char *fix = delivery.handler ? dialect_fix(dialect_of_frame(delivery.handler),
                                                     ROOT_CAUSE_REPLACED_HANDLER)
                                       : NULL;
    *finding = (struct finding){
        .root_cause = ROOT_CAUSE_REPLACED_HANDLER,
        .confidence = delivery.handler ? CONFIDENCE_CERTAIN : CONFIDENCE_LIKELY,
        .title = installer ? say(judgement, "%s replaced %s's %s handler", installer,
                                 runtime->title, signal)
                           : say(judgement, "The %s handler of %s was replaced or never installed",
                                 signal, runtime->title),
        .summary = say(judgement,
                       "This is a fault that %s takes on purpose, %s. It was fatal because it "
                       "went to %s, and not to %s's handler.",
                       runtime->title, say_purpose(fault),
                       delivery.handler || judgement->report->boundary.returned_handler
                           ? say(judgement, "a handler that %s installed", installer)
                           : "the default action",
                       runtime->title),
        .fix = fix
                   ?: say(judgement,
                          "Keep %s from changing the %s handler, or have it chain: call the "
                          "handler that `sigaction` returned, with the same three arguments.",
                          installer ?: "native code", signal),
        .fallback = dialect_fix(runtime, ROOT_CAUSE_REPLACED_HANDLER),
        .culprit = installer,
    };
    return true;
}

void debugger_advice(struct judgement *judgement)
{
    const struct dialect *runtime =
        was_stopped_by_debugger(judgement) ? find_taker(judgement) : NULL;
    if (!runtime || judgement->top != judgement->thread->frames.items)
        return;
    judgement->report->diagnosis.confidence = CONFIDENCE_POSSIBLE;
    add_evidence(judgement,
                 "This may be no crash: %s takes such faults on purpose, and a debugger stopped "
                 "this one before it could be handled.",
                 runtime->title);
    add_first_step(judgement,
                   "Tell gdb `handle %s nostop noprint pass`, and let the program go on.",
                   judgement->report->signal.name ?: "SIGSEGV");
}
