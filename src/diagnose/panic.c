/* A panic of Go or Rust. */
#include "base/debug.h"
#include "diagnose/rules.h"
#include "names/labels.h"
#include "names/roles.h"

/* The runtimes' own messages, and what to do about each. */
static const struct {
    const char *words, *step;
} remedies[] = {
    {"index out of", "Check the index against the length"},
    {"slice bounds out of range", "Check the bounds against the length"},
    {"out of range for slice", "Check the bounds against the length"},
    {"is not a char boundary", "Cut the string between characters"},
    {"on a `None` value", "Handle the `None`"},
    {"on an `Err` value", "Handle the error, or pass it on with `?`,"},
    {"already borrowed", "End the earlier borrow before the one"},
    {"already mutably borrowed", "End the earlier borrow before the one"},
    {"with overflow", "Use a wider type, or checked arithmetic,"},
    {"divide by zero", "Check the divisor"},
    {"entry in nil map", "Make the map before it is assigned to"},
    {"interface conversion", "Use the form of the type assertion that also gives `ok`"},
    {"closed channel", "Find who else closes the channel that is used"},
    {"negative WaitGroup counter", "Find the `Add` that should match the `Done`"},
};

/* A panic inside Rust's standard library says less than the user's call of it. */
static const char *say_place(const struct judgement *judgement)
{
    const struct panic *panic = &judgement->report->panic;
    struct frame place = {.file = panic->file, .line = panic->line};
    bool use_stack = judgement->blamed && judgement->blamed->line &&
                     (!place.file || frame_is_library_code(&place));
    return label_place(&judgement->report->arena, use_stack ? judgement->blamed : &place);
}

bool panic_verdict(struct judgement *judgement)
{
    const struct panic *panic = &judgement->report->panic;
    if (!panic_is_known(panic))
        return false;
    if (is_memory_fault(judgement) || signal_is(judgement, "SIGFPE")) {
        debug("rule", "the panic only reports a fault, which is the cause");
        return false;
    }

    const char *place = say_place(judgement);
    array_for_each (remedy, remedies)
        if (place && string_contains(panic->message, remedy->words))
            add_next_step(judgement, "%s at %s.", remedy->step, place);
    if (!judgement->blamed && place)
        judgement->report->diagnosis.title = say(judgement, "Panic at %s", place);
    else if (place && !judgement->blamed->function)
        judgement->headline = say(judgement, "Panic at %s", place);
    if (!judgement->top && string_ends_with(panic->file, ".rs"))
        add_next_step(judgement, "Set `RUST_BACKTRACE=1` to get the stack with the panic.");

    const char *actor = judgement->actor;
    if (!judgement->blamed && judgement->thread->name)
        actor = say(judgement, "Thread \"%s\"", judgement->thread->name);
    return conclude(judgement, CAUSE_PANIC, CONFIDENCE_CERTAIN, "%s panicked%s%s%s%s.", actor,
                    place ? " at " : "", place ?: "", panic->message ? ": " : "",
                    say_without_full_stop(judgement, panic->message));
}
