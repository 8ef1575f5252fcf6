/* The tables of the JVM's rules, and the verdicts that are too small for a file of their own. */
#include "diagnose/jvm/rules.h"
#include "diagnose/remedies.h"

/* HotSpot keeps about 16 KiB at the end of each stack as guard pages. */
enum { EXHAUSTED_STACK = 20 * KIB };

static bool internal_error_verdict(struct judgement *judgement)
{
    const struct report *report = judgement->report;
    if (!report->jvm.internal_error)
        return false;
    struct slice words = slice_of(last_words(judgement));
    slice_drop_suffix(&words, ".");
    judgement->headline = "JVM internal error";
    return conclude(judgement, CAUSE_ASSERTION, CONFIDENCE_CERTAIN,
                    "One of the JVM's own checks failed, at %s%s%.*s.", report->jvm.internal_error,
                    words.size ? ": " : "", SLICE_ARGUMENTS(words));
}

/* macOS gives a raised SIGSEGV the same code and address as a null pointer. */
static bool raised_signal_verdict(struct judgement *judgement)
{
    const struct frame *top = judgement->top;
    if (!is_memory_fault(judgement) || !string_equals(judgement->report->process.os, "macos") ||
        !top || !string_is_any(top->function, "__pthread_kill", "pthread_kill", "raise", "__kill"))
        return false;
    judgement->headline = say(judgement, "%s raised", judgement->report->signal.name);
    add_evidence(judgement, "The thread is in %s, so the fault address means nothing.",
                 top->function);
    return conclude(judgement, CAUSE_UNKNOWN, CONFIDENCE_POSSIBLE,
                    "%s raised the signal itself; no instruction faulted.", judgement->actor);
}

/* On Apple's processors each thread may either write to the JIT's code or run it. */
static bool write_mode_verdict(struct judgement *judgement)
{
    const struct report *report = judgement->report;
    if (!signal_is(judgement, "SIGBUS") || !string_equals(report->process.os, "macos") ||
        !string_equals(report->process.arch, "aarch64") || report->fault.access != ACCESS_EXECUTE ||
        !judgement->top ||
        (judgement->top->language != LANGUAGE_JIT && judgement->top->language != LANGUAGE_JAVA))
        return false;
    add_next_step(judgement,
                  "Update the JDK: the JVM itself has to switch a thread between the two modes.");
    return conclude(judgement, CAUSE_BAD_ADDRESS, CONFIDENCE_LIKELY,
                    "The thread entered generated code (%s) while it was allowed only to write "
                    "such code, not to run it.",
                    judgement->actor);
}

static bool exhausted_stack_verdict(struct judgement *judgement)
{
    const struct thread *thread = judgement->thread;
    struct number pointer = thread_stack_pointer(thread), address = fault_address(judgement);
    uint64_t left = pointer.value - thread->stack_start.value;
    /* With an address, the general rules can tell for themselves. */
    if (!is_memory_fault(judgement) || address.known || !pointer.known ||
        !thread->stack_start.known || left > EXHAUSTED_STACK)
        return false;
    add_evidence(judgement, "Only %s of the thread's stack was left, which is its guard pages.",
                 text_size(left).text);
    add_next_step(judgement, "Limit the depth of the calls, or enlarge the stack with %s.",
                  say_stack_setting(judgement));
    return conclude(judgement, CAUSE_STACK_OVERFLOW, CONFIDENCE_LIKELY, "%s ran out of stack.",
                    judgement->actor);
}

static verdict_rule *const verdicts[] = {
    java_memory_verdict,   native_memory_verdict, internal_error_verdict,
    raised_signal_verdict, write_mode_verdict,    exhausted_stack_verdict,
};

/* In the order in which their next steps are worth trying. */
static advice_rule *const advice[] = {
    emulation_advice,      musl_advice,      signature_advice,      mapped_jar_advice,
    compiler_advice,       collector_advice, generated_code_advice, unsafe_advice,
    native_library_advice, agent_advice,     earlier_errors_advice, replaced_files_advice,
    vm_state_advice,       flags_advice,     machine_advice,        release_advice,
};

static bool is_jvm_log(const struct report *report)
{
    enum source_type source = report_source(report);
    return source == SOURCE_HOTSPOT_LOG || source == SOURCE_OPENJ9_LOG;
}

bool jvm_verdict(struct judgement *judgement)
{
    if (report_is_first_hand(judgement->report))
        return java_memory_verdict(judgement);
    array_for_each (rule, verdicts)
        if (is_jvm_log(judgement->report) && (*rule)(judgement))
            return true;
    return false;
}

void jvm_advice(struct judgement *judgement)
{
    if (!report_is_first_hand(judgement->report))
        successive_dumps_advice(judgement);
    if (!is_jvm_log(judgement->report) || report_is_snapshot(judgement->report))
        return;
    /*
     * What these rules suggest is more to the point than what the general ones did, except that
     * freeing disk or memory comes before all else.
     */
    struct diagnosis *diagnosis = &judgement->report->diagnosis;
    string_list general = {0};
    if (diagnosis->cause != CAUSE_MAPPED_FILE_FAULT && diagnosis->cause != CAUSE_OUT_OF_MEMORY)
        general = EXCHANGE(diagnosis->next_steps, general);
    array_for_each (rule, advice)
        (*rule)(judgement);

    /* The general steps are about native code. */
    bool in_java = judgement->blamed && judgement->blamed->language == LANGUAGE_JAVA;
    if (!in_java || diagnosis->next_steps.count == 0)
        vector_for_each (step, &general)
            add_next_step(judgement, "%s", *step);
}
