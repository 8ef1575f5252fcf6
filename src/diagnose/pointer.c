/* The bad pointer by its name, and where it came from. */
#include "diagnose/rules.h"
#include "names/labels.h"

static bool is_null(const struct inquiry *inquiry)
{
    struct number value = inquiry->report->fault.pointer.value;
    return value.known ? value.value == 0 : fault_address(inquiry).value < NULL_PAGE_END;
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
static const char *say_place(const struct inquiry *inquiry, const struct pointer_step *step)
{
    struct frame frame = {.file = step->file, .line = step->line};
    return step->file ? say(inquiry, " at %s", label_place(&inquiry->report->arena, &frame)) : "";
}

static const char *say_function(const struct inquiry *inquiry, const char *function)
{
    return label_function(&inquiry->report->arena, &(struct frame){.function = function});
}

static const char *say_subject(const struct inquiry *inquiry)
{
    const struct bad_pointer *pointer = &inquiry->report->fault.pointer;
    if (!pointer->name)
        return "The pointer";
    if (!pointer->function ||
        (inquiry->blamed && string_equals(pointer->function, inquiry->blamed->function)))
        return say(inquiry, "`%s`", pointer->name);
    return say(inquiry, "`%s` in %s", pointer->name, say_function(inquiry, pointer->function));
}

static void cite_name(struct inquiry *inquiry)
{
    const struct bad_pointer *pointer = &inquiry->report->fault.pointer;
    const char *subject = say_subject(inquiry);
    const char *field = pointer->field
                            ? say(inquiry, ", and the access was to its field `%s`", pointer->field)
                            : "";
    uint64_t value = pointer->value.value, distance = fault_address(inquiry).value - value;
    bool is_before = (int64_t)distance < 0;
    if (!pointer->name && !pointer->field)
        return;
    if (is_null(inquiry))
        add_evidence(inquiry, "%s is null%s.", subject, field);
    else if (!pointer->value.known)
        add_evidence(inquiry, "%s, with an index, gave the address%s.", subject, field);
    else if (!pointer->readable || inquiry->report->fault.access == ACCESS_EXECUTE || distance == 0)
        add_evidence(inquiry, "%s is %#" PRIx64 "%s.", subject, value, field);
    else
        add_evidence(inquiry, "%s points at valid memory, but the access was %s %s it%s.", subject,
                     text_size(is_before ? -distance : distance).text,
                     is_before ? "before" : "past", field);
}

static const char *say_origin(const struct inquiry *inquiry, const struct pointer_step *step)
{
    if (step->provenance == PROVENANCE_RESULT)
        return say(inquiry, "got it from %s",
                   step->source ? say_function(inquiry, step->source) : "a call through a pointer");
    if (step->provenance == PROVENANCE_MEMORY)
        return say(inquiry, "read it from `%s`", step->source);
    return is_null(inquiry) ? "set it to null" : "has it as a constant";
}

static void cite_trail(struct inquiry *inquiry)
{
    const struct bad_pointer *pointer = &inquiry->report->fault.pointer;
    const struct pointer_step *last = vector_last(&pointer->trail), *origin = origin_of(pointer);
    const char *hedge = pointer->basis == BASIS_READ ? "" : ", it seems,";
    bool passed = pointer->trail.count > 1;
    if (origin && (passed || !origin->source || !string_equals(origin->source, pointer->name)))
        add_evidence(inquiry, "%s%s %s%s%s.", say_function(inquiry, origin->function), hedge,
                     say_origin(inquiry, origin), say_place(inquiry, origin),
                     passed ? ", and passed it down" : "");
    else if (passed && last->function)
        add_evidence(inquiry, "%s%s passed it down%s.", say_function(inquiry, last->function),
                     hedge, say_place(inquiry, last));
}

static void suggest_check(struct inquiry *inquiry, const struct pointer_step *origin)
{
    const char *place = say_place(inquiry, origin);
    if (origin->provenance == PROVENANCE_RESULT)
        add_next_step(inquiry, "Handle a null result of %s%s, or find out why it gave one.",
                      origin->source ? say_function(inquiry, origin->source) : "the call", place);
    else if (origin->provenance == PROVENANCE_MEMORY)
        add_next_step(inquiry,
                      "Find what should have set `%s` before %s read it%s, or what cleared it.",
                      origin->source, say_function(inquiry, origin->function), place);
    else
        add_next_step(inquiry,
                      "Look at the null that %s gives it%s: nothing replaces that on this path.",
                      say_function(inquiry, origin->function), place);
}

void pointer_explain(struct inquiry *inquiry)
{
    const struct bad_pointer *pointer = &inquiry->report->fault.pointer;
    if (!pointer->basis)
        return;
    cite_name(inquiry);
    if (!pointer->readable || inquiry->report->fault.access == ACCESS_WRITE)
        cite_trail(inquiry);
    if (is_null(inquiry) && origin_of(pointer))
        suggest_check(inquiry, origin_of(pointer));
}
