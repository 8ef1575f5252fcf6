/* The questions that several of the JVM's rules ask of a report. */
#include "diagnose/jvm/rules.h"

const char *jvm_option(const struct judgement *judgement, const char *prefix)
{
    const char *found = NULL;
    vector_for_each (option, &judgement->report->jvm.options)
        if (string_starts_with(*option, prefix))
            found = *option;
    return found;
}

/* The size that an option gives, as in -Xmx2g. */
static struct number jvm_size_option(const struct judgement *judgement, const char *prefix)
{
    struct slice text = slice_from(slice_of(jvm_option(judgement, prefix)), strlen(prefix));
    uint64_t size;
    if (!slice_take_decimal(&text, &size))
        return (struct number){0};
    static const char units[] = "kmgt";
    const char *unit = text.size > 0 ? strchr(units, text.data[0] | ' ') : NULL;
    return KNOWN(unit ? size << 10 * (unit - units + 1) : size);
}

struct number jvm_heap_limit(const struct judgement *judgement)
{
    struct number limit = judgement->report->jvm.heap_limit;
    return limit.known ? limit : jvm_size_option(judgement, "-Xmx");
}

struct java_release jvm_release(const struct judgement *judgement)
{
    const struct runtime_version *runtime = report_find_runtime(judgement->report, "hotspot")
                                                ?: report_find_runtime(judgement->report, "openj9");
    struct slice text = slice_of(runtime ? runtime->version : NULL);
    struct java_release release = {0};
    slice_skip(&text, "1.");
    slice_take_decimal(&text, &release.feature);
    if (slice_skip(&text, ".0_") || slice_skip(&text, ".0."))
        slice_take_decimal(&text, &release.update);
    return release;
}

const char *jvm_find_module(const struct judgement *judgement, const char *const *words)
{
    vector_for_each (module, &judgement->report->modules)
        if (slice_contains_any(slice_of(module->path), words))
            return module->path;
    return NULL;
}

const struct frame *jvm_find_frame(const struct judgement *judgement, const char *const *words)
{
    vector_for_each (frame, &judgement->thread->frames)
        if (!frame->handler && slice_contains_any(slice_of(frame->function), words))
            return frame;
    return NULL;
}

const struct frame *jvm_find_top_frame(const struct judgement *judgement, const char *const *words)
{
    enum { NEAR_TOP = 5 };
    const struct frame *found = jvm_find_frame(judgement, words);
    size_t depth = 0;
    for (const struct frame *frame = judgement->top; found && frame < found; frame++)
        depth += !frame->inlined;
    return depth < NEAR_TOP ? found : NULL;
}

bool jvm_is_32_bit(const struct judgement *judgement)
{
    return string_is_any(judgement->report->process.arch, "x86", "arm", "ppc");
}

bool jvm_has_faulted(const struct judgement *judgement)
{
    const struct report *report = judgement->report;
    return report->kind == KIND_CRASH && report->diagnosis.cause != CAUSE_KILLED;
}
