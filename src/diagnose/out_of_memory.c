/* Memory ran out: the kernel killed the process, or an allocation failed. */
#include "diagnose/rules.h"

static bool conclude_oom_kill(struct judgement *judgement, const struct memory *memory)
{
    bool in_group = memory->group_limit_hit;
    if (memory->resident.known)
        add_evidence(judgement, "The process had %s resident.",
                     text_size(memory->resident.value).text);
    if (memory->peak.known)
        add_evidence(judgement, "Its control group peaked at %s.",
                     text_size(memory->peak.value).text);
    if (!in_group && memory->total.known)
        add_evidence(judgement, "The machine has %s of memory.",
                     text_size(memory->total.value).text);
    add_next_step(
        judgement,
        in_group
            ? "Raise the container's or the service's memory limit, or make the process use less."
            : "Make the process use less memory, or give the machine more.");

    const char *limit =
        memory->limit.known ? say(judgement, " of %s", text_size(memory->limit.value).text) : "";
    if (in_group)
        return conclude(
            judgement, CAUSE_OUT_OF_MEMORY, CONFIDENCE_CERTAIN,
            "The kernel killed the process because its control group reached its memory limit%s.",
            limit);
    return conclude(judgement, CAUSE_OUT_OF_MEMORY, CONFIDENCE_CERTAIN,
                    "The kernel killed the process because the machine ran out of memory.");
}

bool out_of_memory_verdict(struct judgement *judgement)
{
    const struct report *report = judgement->report;
    const struct memory *memory = &report->surroundings.memory;
    if (memory->oom_killed)
        return conclude_oom_kill(judgement, memory);

    const char *message = find_message(judgement, MESSAGE_FATAL,
                                       WORDS("out of memory", "Out of memory", "OutOfMemoryError",
                                             "failed to allocate memory", "memory allocation of",
                                             "Cannot allocate memory", "OutOfMemory encountered",
                                             "Native memory allocation"));
    if (report->kind != KIND_OUT_OF_MEMORY && (!message || is_memory_fault(judgement)))
        return false;

    if (message)
        add_evidence(judgement, "The process said: %s", message);
    else if (report->exception.type)
        add_evidence(judgement, "It threw %s%s%s.", report->exception.type,
                     report->exception.message ? ": " : "", report->exception.message ?: "");
    add_next_step(judgement, "Raise the limit on its memory, or find what grows.");
    return conclude(judgement, CAUSE_OUT_OF_MEMORY, CONFIDENCE_CERTAIN, "An allocation%s failed.",
                    memory->requested.known
                        ? say(judgement, " of %s", text_size(memory->requested.value).text)
                        : "");
}
