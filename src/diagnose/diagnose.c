#include "diagnose/diagnose.h"

#include "base/debug.h"
#include "diagnose/root_cause.h"
#include "diagnose/rules.h"
#include "diagnose/title.h"
#include "diagnose/waits/rules.h"
#include "names/packages.h"
#include "names/roles.h"
#include "report/verdict.h"

struct verdict {
    const char *name;
    verdict_rule *rule;
};
#define VERDICT(name) #name, name##_verdict

/* The most specific first. The last of each list always decides. */
static const struct verdict snapshot_verdicts[] = {
    {VERDICT(deadlock)},    {VERDICT(unknown_reader)}, {VERDICT(stuck_handler)},
    {VERDICT(stopped)},     {VERDICT(safepoint)},      {VERDICT(starvation)},
    {VERDICT(ranks)},       {VERDICT(shutdown)},       {VERDICT(busy)},
    {VERDICT(polled_lock)}, {VERDICT(blocked)},        {VERDICT(unanswered)},
    {VERDICT(event_loop)},  {VERDICT(snapshot)},
};

static const struct verdict death_verdicts[] = {
    /* What the kernel, a runtime or a device says of itself comes before what the signal shows. */
    {VERDICT(memory_limit)},
    {VERDICT(collective_timeout)},
    {VERDICT(gpu)},
    {VERDICT(defect)},
    {VERDICT(panic)},
    {VERDICT(fatal_error)},
    {VERDICT(jvm)},
    {VERDICT(node_heap)},
    {VERDICT(out_of_memory)},
    {VERDICT(heap)},
    {VERDICT(stack_overflow)},
    {VERDICT(smashed_stack)},
    {VERDICT(exception)},
    {VERDICT(assertion)},
    {VERDICT(killed)},
    {VERDICT(mapped_file)},
    {VERDICT(instruction)},
    {VERDICT(arithmetic)},
    {VERDICT(bad_pointer)},
    {VERDICT(abort)},
    {VERDICT(unknown)},
};

static advice_rule *const advice[] = {
    jvm_advice,           deadlock_advice, pipe_cycle_advice, ranks_advice,   job_advice,
    contention_advice,    pool_advice,     culprit_advice,    library_advice, input_advice,
    first_failure_advice, test_advice,     context_advice,    limits_advice,  next_time_advice,
    dumps_advice,         debugger_advice,
};

static void reach_verdict(struct judgement *judgement)
{
    const struct report *report = judgement->report;
    const struct verdict *first = report_is_snapshot(report) ? snapshot_verdicts : death_verdicts;
    const struct verdict *verdict = first;
    while (!verdict->rule(judgement))
        verdict++;
    debug("rule", "%s decides, after %td that did not apply: %s, %s", verdict->name,
          verdict - first, cause_name(report->diagnosis.cause),
          confidence_name(report->diagnosis.confidence));
}

/* Not where the cause lies outside the process, or the damage was done before it was noticed. */
static bool stack_shows_culprit(const struct report *report)
{
    switch (report->diagnosis.cause) {
    case CAUSE_KILLED:
    case CAUSE_OUT_OF_MEMORY:
    case CAUSE_MAPPED_FILE_FAULT:
    case CAUSE_GPU_KERNEL_EXCEPTION:
    case CAUSE_COLLECTIVE_TIMEOUT:
        return false;
    case CAUSE_HEAP_CORRUPTION:
        return report->heap.allocator_type == ALLOCATOR_GUARD || report->defect.type;
    default:
        return true;
    }
}

/* The nearest managed frame may be far from the mistake, and be what catches it. */
static bool only_calls_failing_code(const struct judgement *judgement, const struct frame *frame)
{
    const struct frame *top = judgement->top;
    return frame_is_managed(frame) && top && !frame_is_managed(top) &&
           top->language != LANGUAGE_JIT &&
           judgement->report->diagnosis.cause != CAUSE_STACK_OVERFLOW;
}

static const char *name_culprit(const struct judgement *judgement)
{
    const struct frame *frame = judgement->blamed;
    if (!frame || report_is_snapshot(judgement->report) || !stack_shows_culprit(judgement->report))
        return NULL;

    const char *module = path_basename(frame->module);
    if (frame_is_platform(frame))
        return frame->package;
    if (frame_hides_native_code(judgement, frame) || only_calls_failing_code(judgement, frame))
        return NULL;
    if (frame->role == ROLE_LIBRARY && frame->package &&
        !string_starts_with(module, frame->package))
        return frame->package;
    if (frame_is_managed(frame))
        return say(judgement, "%s code", language_title(frame->language));
    if (path_is_shared_library(module))
        return module;
    return module ? "the program" : NULL;
}

void diagnose(struct report *report)
{
    struct diagnosis *diagnosis = &report->diagnosis;
    report_forget_diagnosis(report);

    struct judgement judgement = {.report = report};
    const struct thread *only = report->threads.count == 1 ? report->threads.items : NULL;
    judgement_focus(&judgement, report_failing_thread(report) ?: only);
    reach_verdict(&judgement);
    struct finding finding = root_cause_find(&judgement);
    diagnosis->culprit = name_culprit(&judgement);
    if (!finding.root_cause)
        bystander_advice(&judgement);
    array_for_each (rule, advice)
        (*rule)(&judgement);
    root_cause_lead(&judgement, &finding);

    diagnosis->thread = judgement.thread->id;
    give_title(&judgement);
    confidence_settle(&judgement);
    report_derive_from_diagnosis(report);
}
