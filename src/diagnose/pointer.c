/* The bad pointer by its name, and where it came from. */
#include "diagnose/rules.h"
#include "names/labels.h"

static bool is_null(const struct judgement *judgement)
{
    struct number value = judgement->report->fault.pointer.value;
    return value.known ? value.value == 0 : fault_address(judgement).value < NULL_PAGE_END;
}

/* The step at which the pointer came into the user's code, if it is known and was not passed in. */
static const struct pointer_step *origin_of(const struct bad_pointer *pointer)
{
    const struct pointer_step *last = vector_last(&pointer->trail);
    bool has_origin = last && last->function &&
                      (last->source || last->provenance == PROVENANCE_RESULT ||
                       last->provenance == PROVENANCE_CONSTANT);
    return has_origin ? last : NULL;
}

bool pointer_has_origin(const struct report *report)
{
    const struct bad_pointer *pointer = &report->fault.pointer;
    return report->diagnosis.cause == CAUSE_NULL_DEREFERENCE && origin_of(pointer);
}

/* " at invoice.c:27", or "". */
static const char *say_place(const struct judgement *judgement, const struct pointer_step *step)
{
    struct frame frame = {.file = step->file, .line = step->line};
    return step->file ? say(judgement, " at %s", label_place(&judgement->report->arena, &frame))
                      : "";
}

static const char *say_function(const struct judgement *judgement, const char *function)
{
    return label_function(&judgement->report->arena, &(struct frame){.function = function});
}

static const char *say_subject(const struct judgement *judgement)
{
    const struct bad_pointer *pointer = &judgement->report->fault.pointer;
    if (!pointer->name)
        return "The pointer";
    if (!pointer->function ||
        (judgement->blamed && string_equals(pointer->function, judgement->blamed->function)))
        return say(judgement, "`%s`", pointer->name);
    return say(judgement, "`%s` in %s", pointer->name, say_function(judgement, pointer->function));
}

static void cite_name(struct judgement *judgement)
{
    const struct bad_pointer *pointer = &judgement->report->fault.pointer;
    const char *subject = say_subject(judgement);
    const char *field =
        pointer->field ? say(judgement, ", and the access was to its field `%s`", pointer->field)
                       : "";
    uint64_t value = pointer->value.value, distance = fault_address(judgement).value - value;
    bool is_before = (int64_t)distance < 0;
    if (!pointer->name && !pointer->field)
        return;
    if (is_null(judgement))
        add_evidence(judgement, "%s is null%s.", subject, field);
    else if (!pointer->value.known)
        add_evidence(judgement, "%s, with an index, gave the address%s.", subject, field);
    else if (!pointer->readable || judgement->report->fault.access == ACCESS_EXECUTE ||
             distance == 0)
        add_evidence(judgement, "%s is %#" PRIx64 "%s.", subject, value, field);
    else
        add_evidence(judgement, "%s points at valid memory, but the access was %s %s it%s.",
                     subject, text_size(is_before ? -distance : distance).text,
                     is_before ? "before" : "past", field);
}

static const char *say_origin(const struct judgement *judgement, const struct pointer_step *step)
{
    if (step->provenance == PROVENANCE_RESULT)
        return say(judgement, "got it from %s",
                   step->source ? say_function(judgement, step->source)
                                : "a call through a pointer");
    if (step->provenance == PROVENANCE_MEMORY)
        return say(judgement, "read it from `%s`", step->source);
    return is_null(judgement) ? "set it to null" : "has it as a constant";
}

static void cite_trail(struct judgement *judgement)
{
    const struct bad_pointer *pointer = &judgement->report->fault.pointer;
    const struct pointer_step *last = vector_last(&pointer->trail), *origin = origin_of(pointer);
    const char *hedge = pointer->basis == BASIS_READ ? "" : ", it seems,";
    bool passed = pointer->trail.count > 1;
    if (origin && (passed || !origin->source || !string_equals(origin->source, pointer->name)))
        add_evidence(judgement, "%s%s %s%s%s.", say_function(judgement, origin->function), hedge,
                     say_origin(judgement, origin), say_place(judgement, origin),
                     passed ? ", and passed it down" : "");
    else if (passed && last->function)
        add_evidence(judgement, "%s%s passed it down%s.", say_function(judgement, last->function),
                     hedge, say_place(judgement, last));
}

static void suggest_check(struct judgement *judgement, const struct pointer_step *origin)
{
    const char *place = say_place(judgement, origin);
    if (origin->provenance == PROVENANCE_RESULT)
        add_next_step(judgement, "Handle a null result of %s%s, or find out why it gave one.",
                      origin->source ? say_function(judgement, origin->source) : "the call", place);
    else if (origin->provenance == PROVENANCE_MEMORY)
        add_next_step(judgement,
                      "Find what should have set `%s` before %s read it%s, or what cleared it.",
                      origin->source, say_function(judgement, origin->function), place);
    else
        add_next_step(judgement,
                      "Look at the null that %s gives it%s: nothing replaces that on this path.",
                      say_function(judgement, origin->function), place);
}

void pointer_explain(struct judgement *judgement)
{
    const struct bad_pointer *pointer = &judgement->report->fault.pointer;
    if (!pointer->basis)
        return;
    cite_name(judgement);
    if (!pointer->readable || judgement->report->fault.access == ACCESS_WRITE)
        cite_trail(judgement);
    if (is_null(judgement) && origin_of(pointer))
        suggest_check(judgement, origin_of(pointer));
}
