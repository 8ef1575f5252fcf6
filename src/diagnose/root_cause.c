#include "diagnose/root_cause.h"

#include "base/debug.h"
#include "diagnose/boundary/rules.h"
#include "diagnose/waits/rules.h"

/* The most specific first. */
static root_cause_rule *const rules[] = {
    /* Crashes. A library that is not what it seems can bring on any of the later ones. */
    overwritten_root_cause,
    unloaded_root_cause,
    replaced_handler_root_cause,
    second_copy_root_cause,
    wrong_library_root_cause,
    symbol_clash_root_cause,
    exit_root_cause,
    forbidden_call_root_cause,
    pending_exception_root_cause,
    stale_reference_root_cause,
    collected_callback_root_cause,
    unloaded_unseen_root_cause,
    reference_count_root_cause,
    truncated_pointer_root_cause,
    small_stack_root_cause,
    misaligned_root_cause,
    /* Hangs. */
    lock_upgrade_root_cause,
    dead_worker_root_cause,
    fork_root_cause,
    reentry_root_cause,
    turn_root_cause,
    loader_root_cause,
    safepoint_root_cause,
    starvation_root_cause,
    shutdown_root_cause,
};

struct finding root_cause_find(struct judgement *judgement)
{
    string_list *evidence = &judgement->report->diagnosis.evidence;
    size_t of_symptom = evidence->count;
    array_for_each (rule, rules) {
        struct finding finding = {0};
        if (!(*rule)(judgement, &finding))
            continue;
        debug("rule", "the root cause is %s", root_cause_name(finding.root_cause));
        if (judgement->report->kind == KIND_CRASH)
            vector_remove(evidence, 0, of_symptom);
        return finding;
    }
    debug("rule", "no rule found evidence of a root cause");
    overwritten_advice(judgement);
    symbol_clash_advice(judgement);
    pending_exception_advice(judgement);
    return (struct finding){0};
}

void root_cause_lead(struct judgement *judgement, const struct finding *finding)
{
    struct report *report = judgement->report;
    struct diagnosis *diagnosis = &report->diagnosis;
    if (!finding->root_cause)
        return;
    *vector_insert(&report->arena, &diagnosis->evidence, 0) = diagnosis->summary;
    diagnosis->root_cause = finding->root_cause;
    diagnosis->confidence = finding->confidence;
    diagnosis->summary = finding->summary;
    diagnosis->title = finding->title;
    judgement->headline = finding->headline;
    if (report->kind == KIND_CRASH)
        diagnosis->culprit = finding->culprit;
    if (report->kind == KIND_CRASH && report_is_first_hand(report))
        diagnosis->next_steps.count = 0;
    if (finding->fallback)
        add_first_step(judgement, "%s", finding->fallback);
    if (finding->fix)
        add_first_step(judgement, "%s", finding->fix);
}
