/* Worth saying whatever the cause: what was said, limits, dumps, next time. */
#include "diagnose/rules.h"

enum { MOST_NEARBY_LINES = 2, NEARLY_SPENT_PERCENT = 90 };

static bool is_cited(const struct judgement *judgement, const char *text)
{
    const struct diagnosis *diagnosis = &judgement->report->diagnosis;
    const char *needle = say_without_full_stop(judgement, text);
    vector_for_each (sentence, &diagnosis->evidence)
        if (string_contains(*sentence, needle))
            return true;
    return string_contains(diagnosis->summary, needle);
}

void context_advice(struct judgement *judgement)
{
    const struct report *report = judgement->report;
    if (report->diagnosis.cause == CAUSE_UNCAUGHT_EXCEPTION ||
        report->diagnosis.cause == CAUSE_COLLECTIVE_TIMEOUT ||
        report->diagnosis.cause == CAUSE_GPU_KERNEL_EXCEPTION)
        return;
    size_t cited = 0;
    vector_for_each (message, &report->messages)
        if (message->text && cited++ < MOST_NEARBY_LINES && !is_cited(judgement, message->text))
            add_evidence(judgement, "%s: %s",
                         message->origin == MESSAGE_NEARBY ? "Just before" : "It said",
                         message->text);
}

void limits_advice(struct judgement *judgement)
{
    vector_for_each (limit, &judgement->report->surroundings.limits) {
        uint64_t most = limit->limit.value;
        if (!limit->name || !limit->used.known || most == 0 ||
            (double)limit->used.value * 100 < (double)most * NEARLY_SPENT_PERCENT)
            continue;
        if (string_contains_any(limit->name, "space", "/dev/shm", "memory"))
            add_evidence(judgement, "The limit on %s was nearly spent: %s of %s.", limit->name,
                         text_size(limit->used.value).text, text_size(most).text);
        else
            add_evidence(judgement, "The limit on %s was nearly spent: %" PRIu64 " of %" PRIu64 ".",
                         limit->name, limit->used.value, most);
    }
}

static const char *remedy_for_lost_dump(const char *failure)
{
    static const struct {
        const char *sign, *remedy;
    } remedies[] = {
        {"No space", "Free space there, or send dumps elsewhere."},
        {"core_pattern", "Look where that handler keeps cores (`coredumpctl list`); in a "
                         "container, that is on the host."},
        {"ulimit", "`ulimit -c unlimited` before the start allows one."},
        {"disabled", "`ulimit -c unlimited` before the start allows one."},
        {"RLIMIT_CORE", "`ulimit -c unlimited` before the start allows one."},
        {"denied", "Give the process a directory that it may write to."},
        {"ead-only", "Give the process a directory that it may write to."},
    };
    array_for_each (row, remedies)
        if (string_contains(failure, row->sign))
            return string_contains(failure, "ulimit -c unlimited") ? NULL : row->remedy;
    return NULL;
}

static bool has_stacks(const struct dump *dump)
{
    return dump->type == DUMP_CORE || dump->type == DUMP_CRASH_LOG || dump->type == DUMP_THREADS;
}

static bool is_source(const struct report *report, const struct dump *dump)
{
    return string_equals(path_basename(dump->path), path_basename(report->source.path));
}

/* A first-hand report holds what the dump would have, so only a log's reader misses it. */
void dumps_advice(struct judgement *judgement)
{
    if (report_is_first_hand(judgement->report))
        return;
    vector_for_each (dump, &judgement->report->surroundings.dumps) {
        const char *remedy = remedy_for_lost_dump(dump->failure);
        if (dump->failure)
            add_next_step(judgement, "No %s dump was written: %s.%s%s", dump->kind ?: "crash",
                          say_without_full_stop(judgement, dump->failure), remedy ? " " : "",
                          remedy ?: "");
        else if (dump->path && has_stacks(dump) && !is_source(judgement->report, dump) &&
                 judgement->thread->frames.count < 2)
            add_next_step(judgement, "There is more in `inquest explain %s`.", dump->path);
    }
}

static bool step_mentions(const struct diagnosis *diagnosis, const char *words)
{
    vector_for_each (step, &diagnosis->next_steps)
        if (string_contains(*step, words))
            return true;
    return false;
}

/* What a log cannot tell, inquest can the next time. */
void next_time_advice(struct judgement *judgement)
{
    const struct report *report = judgement->report;
    const char *where = say_on_linux(judgement);
    if (report_is_first_hand(report) || report->diagnosis.cause == CAUSE_GPU_KERNEL_EXCEPTION ||
        report->diagnosis.cause == CAUSE_COLLECTIVE_TIMEOUT || report->defect.type ||
        string_equals(report->process.os, "android") ||
        step_mentions(&report->diagnosis, "`inquest run"))
        return;

    if (!report_is_snapshot(report))
        add_next_step(judgement, "To learn %s the next time, start it as %s%s.",
                      input_may_matter(report) ? "the input, the exact fault and the whole stack"
                                               : "the state of its disk and memory",
                      say_run_line(judgement, NULL), where);
    else if (report->diagnosis.cause != CAUSE_DEADLOCK)
        add_next_step(
            judgement,
            "If it hangs, `inquest attach %s` shows who holds each lock, native ones too%s.",
            report->process.pid ? say(judgement, "%" PRId64, report->process.pid) : "PID", where);
}
