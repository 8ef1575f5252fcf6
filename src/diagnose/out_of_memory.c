/* Memory ran out: the kernel killed the process, or an allocation failed. */
#include "base/clock.h"
#include "diagnose/rules.h"
#include "names/labels.h"
#include "names/roles.h"

static const struct growth *growth_of(const struct judgement *judgement)
{
    return &judgement->report->surroundings.memory.growth;
}

static bool grower_is_another(const struct judgement *judgement)
{
    return growth_of(judgement)->pid && growth_of(judgement)->pid != judgement->report->process.pid;
}

/* In the unit of time in which it is a number that people can picture. */
static const char *say_rate(const struct judgement *judgement, uint64_t per_second)
{
    enum { MINUTE = MINUTE_MS / SECOND_MS, HOUR = HOUR_MS / SECOND_MS };
    if (per_second >= MIB)
        return say(judgement, "%s a second", text_size(per_second).text);
    if (per_second * MINUTE >= MIB)
        return say(judgement, "%s a minute", text_size(per_second * MINUTE).text);
    return say(judgement, "%s an hour", text_size(per_second * HOUR).text);
}

static const char *say_rise(const struct judgement *judgement, struct number from, struct number to)
{
    const struct growth *growth = growth_of(judgement);
    uint64_t gain = to.value - MIN(to.value, from.value);
    return say(judgement, "from %s to %s in %s, or %s", text_size(from.value).text,
               text_size(to.value).text, text_duration(growth->duration_ms).text,
               say_rate(judgement, gain * SECOND_MS / (uint64_t)growth->duration_ms));
}

static const char *say_grower(const struct judgement *judgement)
{
    const struct growth *growth = growth_of(judgement);
    return say(judgement, "%s (pid %" PRId64 ")", growth->command ?: "another process",
               growth->pid);
}

static void cite_growth(struct judgement *judgement)
{
    const struct growth *growth = growth_of(judgement);
    const char *of_group = say_rise(judgement, growth->group_before, growth->group_after);
    if (!growth->pid) {
        add_evidence(judgement, "The group grew %s, but no process that inquest watches did.",
                     of_group);
        add_next_step(judgement, "Look at the group's other processes, and at files in /dev/shm "
                                 "or another tmpfs, which count as memory.");
        return;
    }

    const char *of_process = say_rise(judgement, growth->before, growth->after);
    if (grower_is_another(judgement))
        add_evidence(judgement, "It was %s that grew, %s. The kernel kills the largest.",
                     say_grower(judgement), of_process);
    else
        add_evidence(judgement, "It grew %s.", of_process);
    uint64_t own_gain = growth->after.value - growth->before.value;
    if (own_gain < (growth->group_after.value - growth->group_before.value) / 4 * 3)
        add_evidence(judgement, "Others grew too: the whole group went %s.", of_group);
}

/* Returns the user's frame that was taking the memory, if that is known. */
static const struct frame *cite_allocator(struct judgement *judgement)
{
    const struct growth *growth = growth_of(judgement);
    const char *when = "At the time";
    if (growth->stacks_age_ms.known)
        when = say(judgement, "%s before the kill",
                   text_duration((int64_t)growth->stacks_age_ms.value).text);
    const struct frame *frame = growth->allocating ? thread_user_frame(judgement->thread) : NULL;
    if (!frame) {
        if (growth->stacks_age_ms.known)
            add_evidence(judgement,
                         "The stacks are from %s, and need not show what took the memory.", when);
        return NULL;
    }

    struct arena *arena = &judgement->report->arena;
    const char *function = label_function(arena, frame), *place = label_place(arena, frame);
    const char *code = place ? say(judgement, "%s at %s", function, place) : function;
    if (growth->allocating == BASIS_READ) {
        add_evidence(judgement, "%s, %s was asking for more memory.", when, code);
        add_next_step(judgement, "See whether what %s allocates is ever released.", code);
    } else {
        add_evidence(judgement, "%s, %s was at work, but was not seen to allocate.", when, code);
        add_next_step(judgement, "Look for what takes memory in %s or in its callers.", code);
    }
    return frame;
}

/* Where a process was when it was killed is chance, unless it was the one to take the memory. */
static void explain_growth(struct judgement *judgement)
{
    if (growth_of(judgement)->duration_ms <= 0)
        return;
    cite_growth(judgement);
    judgement->blamed = judgement->top = cite_allocator(judgement);
    if (!grower_is_another(judgement))
        return;
    judgement->headline = "Out of memory: another process grew";
    if (!judgement->blamed)
        judgement->report->diagnosis.title = judgement->headline;
}

static const char *say_limit(const struct judgement *judgement, const struct memory *memory)
{
    return memory->limit.known ? say(judgement, " of %s", text_size(memory->limit.value).text) : "";
}

static bool conclude_warning(struct judgement *judgement, const struct memory *memory)
{
    judgement->headline = "Nearly out of memory";
    explain_growth(judgement);
    add_evidence(judgement,
                 "If no report follows this one, the kernel probably killed inquest along with "
                 "the program, as `memory.oom.group` asks.");
    add_next_step(judgement, "Raise the container's or the service's memory limit, or make the "
                             "process use less.");
    return conclude(judgement, CAUSE_OUT_OF_MEMORY, CONFIDENCE_LIKELY,
                    "The control group had used %s of its memory limit%s, and was growing.",
                    text_size(memory->growth.group_after.value).text, say_limit(judgement, memory));
}

static bool conclude_oom_kill(struct judgement *judgement, const struct memory *memory)
{
    bool in_group = memory->group_limit_hit;
    explain_growth(judgement);
    if (memory->resident.known && (!memory->growth.pid || grower_is_another(judgement)))
        add_evidence(judgement, "The process had %s resident.",
                     text_size(memory->resident.value).text);
    if (memory->peak.known && !memory->growth.duration_ms)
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

    if (in_group)
        return conclude(
            judgement, CAUSE_OUT_OF_MEMORY, CONFIDENCE_CERTAIN,
            "The kernel killed the process because its control group reached its memory limit%s.",
            say_limit(judgement, memory));
    return conclude(judgement, CAUSE_OUT_OF_MEMORY, CONFIDENCE_CERTAIN,
                    "The kernel killed the process because the machine ran out of memory.");
}

bool memory_limit_verdict(struct judgement *judgement)
{
    const struct report *report = judgement->report;
    const struct memory *memory = &report->surroundings.memory;
    if (report->warning && report->kind == KIND_OUT_OF_MEMORY)
        return conclude_warning(judgement, memory);
    return memory->oom_killed && memory->growth.duration_ms && conclude_oom_kill(judgement, memory);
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
