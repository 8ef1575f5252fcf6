#include "diagnose/diagnose.h"

#include "diagnose/rules.h"
#include "diagnose/title.h"
#include "names/roles.h"

/* The most specific first. The last of each list always decides. */
static verdict_rule *const snapshot_verdicts[] = {
    deadlock_verdict, stuck_handler_verdict, stopped_verdict,
    busy_verdict,     blocked_verdict,       snapshot_verdict,
};

static verdict_rule *const death_verdicts[] = {
    gpu_verdict,
    jvm_verdict,
    out_of_memory_verdict,
    heap_verdict,
    stack_overflow_verdict,
    smashed_stack_verdict,
    exception_verdict,
    assertion_verdict,
    killed_verdict,
    mapped_file_verdict,
    instruction_verdict,
    arithmetic_verdict,
    bad_pointer_verdict,
    abort_verdict,
    unknown_verdict,
};

static advice_rule *const advice[] = {
    jvm_advice,   deadlock_advice, contention_advice, culprit_advice,   library_advice,
    input_advice, context_advice,  limits_advice,     next_time_advice, dumps_advice,
};

static void reach_verdict(struct inquiry *inquiry)
{
    verdict_rule *const *rule =
        report_is_snapshot(inquiry->report) ? snapshot_verdicts : death_verdicts;
    while (!(*rule)(inquiry))
        rule++;
}

/* Not where the cause lies outside the process, or the damage was done before it was noticed. */
static bool stack_shows_culprit(const struct report *report)
{
    switch (report->diagnosis.cause) {
    case CAUSE_KILLED:
    case CAUSE_OUT_OF_MEMORY:
    case CAUSE_MAPPED_FILE_FAULT:
    case CAUSE_GPU_KERNEL_EXCEPTION:
        return false;
    case CAUSE_HEAP_CORRUPTION:
        return string_equals(report->heap.allocator, "guard");
    default:
        return true;
    }
}

static const char *name_culprit(const struct inquiry *inquiry)
{
    const struct frame *frame = inquiry->blamed;
    if (!frame || report_is_snapshot(inquiry->report) || !stack_shows_culprit(inquiry->report))
        return NULL;

    struct code_owner owner = frame_owner(frame);
    const char *module = path_basename(frame->module);
    if (owner.name)
        return owner.name;
    if (frame_hides_native_code(inquiry, frame))
        return NULL;
    if (frame_is_managed(frame))
        return say(inquiry, "%s code", language_title(frame->language));
    if (string_contains_any(module, ".so", ".dll", ".dylib", ".bundle", ".jnilib", ".node", ".pyd"))
        return module;
    return module ? "the program" : NULL;
}

void diagnose(struct report *report)
{
    struct diagnosis *diagnosis = &report->diagnosis;
    *diagnosis = (struct diagnosis){0};

    struct inquiry inquiry = {.report = report};
    const struct thread *only = report->threads.count == 1 ? report->threads.items : NULL;
    inquiry_focus(&inquiry, report_failing_thread(report) ?: only);
    reach_verdict(&inquiry);
    diagnosis->culprit = name_culprit(&inquiry);
    array_for_each (rule, advice)
        (*rule)(&inquiry);

    diagnosis->thread = inquiry.thread->id;
    give_title(&inquiry);
    if (report->kind == KIND_DUMP && diagnosis->cause != CAUSE_UNKNOWN &&
        diagnosis->confidence >= CONFIDENCE_LIKELY)
        report->kind = KIND_HANG;
}
