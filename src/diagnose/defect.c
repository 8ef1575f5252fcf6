/* What a sanitizer or Valgrind caught in the act. */
#include "diagnose/rules.h"
#include "names/labels.h"
#include "names/roles.h"

/* The variable or the heap block that the access was in, or near. */
struct object {
    const char *name; /* for a sentence; NULL if the checker names none */
    struct number address, size;
};

static struct object accessed_object(const struct judgement *judgement)
{
    const struct variable *variable = &judgement->report->defect.variable;
    const struct heap_block *block = &judgement->report->heap.block;
    if (variable->name)
        return (struct object){say(judgement, "the %s variable %s",
                                   variable->local ? "local" : "global", variable->name),
                               variable->address, variable->size};
    if (block->size.known)
        return (struct object){
            say(judgement, "a heap block of %s", text_count(block->size.value, "byte").text),
            block->address, block->size};
    return (struct object){0};
}

static const char *say_verb(enum access access)
{
    return access == ACCESS_READ ? "read" : access == ACCESS_WRITE ? "wrote" : "accessed";
}

/* "wrote 4 bytes" */
static const char *say_access(const struct judgement *judgement)
{
    const struct fault *fault = &judgement->report->fault;
    return say(judgement, "%s %s", say_verb(fault->access),
               fault->size > 0 ? text_count((uint64_t)fault->size, "byte").text : "memory");
}

/* "just past the end of", "8 bytes before" */
static const char *say_position(const struct judgement *judgement, const struct object *object)
{
    struct number address = judgement->report->fault.address;
    if (!address.known || !object->address.known || !object->size.known)
        return "outside";
    uint64_t offset = address.value - object->address.value;
    if (address.value < object->address.value)
        return say(judgement, "starting %s before", text_count(-offset, "byte").text);
    if (offset < object->size.value)
        return "across the end of";
    offset -= object->size.value;
    /* Of a copy, a checker gives the whole size, but the first address that is out of bounds. */
    if (offset == 0 && judgement->blamed && judgement->blamed != judgement->top)
        return "and ran past the end of";
    return offset ? say(judgement, "starting %s past the end of", text_count(offset, "byte").text)
                  : "just past the end of";
}

/* "close_entry at ledger.c:9", or NULL. */
static const char *say_site(const struct judgement *judgement, const frame_list *frames)
{
    struct arena *arena = &judgement->report->arena;
    const struct frame *frame = thread_blamed_frame(&(struct thread){.frames = *frames});
    if (!frame)
        return NULL;
    const char *place = label_place(arena, frame);
    return say(judgement, "%s%s%s", label_function(arena, frame), place ? " at " : "", place ?: "");
}

static const char *say_own_site(const struct judgement *judgement)
{
    const char *place =
        judgement->top ? label_place(&judgement->report->arena, judgement->top) : NULL;
    return say_site(judgement, &judgement->thread->frames) ?: place ?: "the code that failed";
}

static void cite_block(struct judgement *judgement)
{
    const struct heap_block *block = &judgement->report->heap.block;
    const char *freed = say_site(judgement, &block->freed.frames);
    const char *allocated = say_site(judgement, &block->allocated.frames);
    if (freed && allocated)
        add_evidence(judgement, "It was allocated by %s, and freed by %s.", allocated, freed);
    else if (freed || allocated)
        add_evidence(judgement, "It was %s by %s.", freed ? "freed" : "allocated",
                     freed ?: allocated);
}

/* For what the checker's own words say best. */
static bool conclude_in_its_words(struct judgement *judgement, enum cause cause,
                                  const char *headline)
{
    const struct defect *defect = &judgement->report->defect;
    const struct frame *frame = judgement->blamed ?: judgement->top;
    const char *place = frame ? label_place(&judgement->report->arena, frame) : NULL;
    judgement->headline = headline;
    if (place && !frame->function)
        judgement->report->diagnosis.title =
            say(judgement, "%s at %s", headline ?: cause_title(cause), place);
    return conclude(judgement, cause, CONFIDENCE_CERTAIN, "%s found%s%s: %s.",
                    defect->checker ?: "A checker", place ? ", at " : "", place ?: "",
                    say_without_full_stop(judgement, defect->description));
}

static bool conclude_out_of_bounds(struct judgement *judgement)
{
    struct object object = accessed_object(judgement);
    add_next_step(judgement, "Compare the index or the length in %s with the size of the buffer.",
                  say_own_site(judgement));
    if (!object.name)
        return conclude_in_its_words(judgement, CAUSE_BUFFER_OVERFLOW, NULL);
    return conclude(judgement, CAUSE_BUFFER_OVERFLOW, CONFIDENCE_CERTAIN, "%s %s %s %s.",
                    judgement->actor, say_access(judgement), say_position(judgement, &object),
                    object.name);
}

static bool conclude_dangling(struct judgement *judgement)
{
    const char *name = accessed_object(judgement).name;
    if (judgement->report->defect.type == DEFECT_USE_AFTER_SCOPE) {
        judgement->headline = "Use of a local variable that is gone";
        add_next_step(judgement, "Keep no pointer or reference to it beyond its scope: copy the "
                                 "value, or put it on the heap.");
        return conclude(judgement, CAUSE_USE_AFTER_FREE, CONFIDENCE_CERTAIN,
                        "%s %s of %s after its scope had ended.", judgement->actor,
                        say_access(judgement), name ?: "a local variable");
    }
    add_next_step(judgement,
                  "Keep the block until %s is done with it, or drop the pointer when it is freed.",
                  say_own_site(judgement));
    return conclude(judgement, CAUSE_USE_AFTER_FREE, CONFIDENCE_CERTAIN,
                    "%s %s of %s that had been freed.", judgement->actor, say_access(judgement),
                    name ?: "a heap block");
}

static bool conclude_double_free(struct judgement *judgement)
{
    judgement->headline = "Double free";
    add_next_step(judgement, "Give the block one owner, and clear the pointer when it is freed.");
    return conclude(judgement, CAUSE_HEAP_CORRUPTION, CONFIDENCE_CERTAIN,
                    "%s freed %s that had been freed already.", judgement->actor,
                    accessed_object(judgement).name ?: "a heap block");
}

static bool conclude_wild_access(struct judgement *judgement)
{
    struct number address = judgement->report->fault.address;
    if (!address.known)
        return conclude_in_its_words(judgement, CAUSE_BAD_ADDRESS, NULL);
    if (address.value < NULL_PAGE_END)
        return conclude(judgement, CAUSE_NULL_DEREFERENCE, CONFIDENCE_CERTAIN,
                        "%s %s through a null pointer, at offset %#" PRIx64 ".", judgement->actor,
                        say_access(judgement), address.value);
    return conclude(judgement, CAUSE_BAD_ADDRESS, CONFIDENCE_CERTAIN,
                    "%s %s at %#" PRIx64 ", which is not the program's to use.", judgement->actor,
                    say_access(judgement), address.value);
}

/* The thread of the earlier access, which stays in view beside the failing one. */
static const char *say_rival(struct judgement *judgement)
{
    struct report *report = judgement->report;
    if (report->threads.count < 2)
        return NULL;
    report->diagnosis.rival = &report->threads.items[1];
    return say_site(judgement, &report->diagnosis.rival->frames);
}

static bool conclude_race(struct judgement *judgement)
{
    const struct report *report = judgement->report;
    const char *rival = say_rival(judgement);
    add_next_step(judgement, "Hold one lock around both accesses, or make them atomic.");
    return conclude(judgement, CAUSE_DATA_RACE, CONFIDENCE_CERTAIN,
                    "%s %s %s, which another thread %s%s%s, and nothing orders the two.",
                    judgement->actor, say_verb(report->fault.access),
                    accessed_object(judgement).name ?: "memory",
                    say_verb(report->defect.earlier_access), rival ? " in " : "", rival ?: "");
}

static bool conclude_lock_order(struct judgement *judgement)
{
    const char *rival = say_rival(judgement);
    judgement->headline = "Lock-order inversion";
    add_next_step(judgement, "Take these locks in the same order everywhere.");
    return conclude(judgement, CAUSE_DEADLOCK, CONFIDENCE_POSSIBLE,
                    "%s takes locks in the opposite order to %s. Nothing hung in this run, but the "
                    "two can deadlock.",
                    judgement->actor, rival ?: "other code");
}

/* "memcpy-param-overlap" and "thread leak" are names. A longer description has none. */
static const char *name_other_defect(const struct judgement *judgement)
{
    enum { LONGEST_NAME = 40 };
    const struct defect *defect = &judgement->report->defect;
    struct slice name = slice_before(slice_before(slice_of(defect->description), ":"), " (");
    name = slice_before(slice_before(name, " in "), "; ");
    if (name.size == 0 || name.size > LONGEST_NAME ||
        string_starts_with(defect->checker, "UndefinedBehavior"))
        return "Undefined behaviour";
    return say(judgement, "%.*s", SLICE_ARGUMENTS(name));
}

bool defect_verdict(struct judgement *judgement)
{
    enum defect_type type = judgement->report->defect.type;
    /* The rules for a signal know more of a wild access that ended in one. */
    if (type == DEFECT_NONE || (type == DEFECT_WILD_ACCESS && is_memory_fault(judgement)))
        return false;
    if (type == DEFECT_OTHER && is_memory_fault(judgement) && fault_address(judgement).known) {
        add_evidence(judgement, "%s said first: %s.",
                     judgement->report->defect.checker ?: "A checker",
                     say_without_full_stop(judgement, judgement->report->defect.description));
        return false;
    }

    cite_block(judgement);
    switch (type) {
    case DEFECT_OUT_OF_BOUNDS:
        return conclude_out_of_bounds(judgement);
    case DEFECT_USE_AFTER_FREE:
    case DEFECT_USE_AFTER_SCOPE:
        return conclude_dangling(judgement);
    case DEFECT_DOUBLE_FREE:
        return conclude_double_free(judgement);
    case DEFECT_INVALID_FREE:
        add_next_step(judgement, "Free only the very pointer that the allocator returned.");
        return conclude_in_its_words(judgement, CAUSE_HEAP_CORRUPTION, "Invalid free");
    case DEFECT_MISMATCHED_FREE:
        add_next_step(judgement, "Pair malloc with free, new with delete and new[] with delete[], "
                                 "and give a base class a virtual destructor.");
        return conclude_in_its_words(judgement, CAUSE_HEAP_CORRUPTION, "Mismatched free");
    case DEFECT_NULL_ACCESS:
        return conclude_in_its_words(judgement, CAUSE_NULL_DEREFERENCE, NULL);
    case DEFECT_WILD_ACCESS:
        return conclude_wild_access(judgement);
    case DEFECT_UNINITIALIZED:
        add_next_step(judgement, "Set the value before %s uses it.", say_own_site(judgement));
        return conclude_in_its_words(judgement, CAUSE_UNKNOWN, "Use of an uninitialized value");
    case DEFECT_DATA_RACE:
        return conclude_race(judgement);
    case DEFECT_LOCK_ORDER:
        return conclude_lock_order(judgement);
    case DEFECT_ARITHMETIC:
        return conclude_in_its_words(judgement, CAUSE_ARITHMETIC, NULL);
    default:
        return conclude_in_its_words(judgement, CAUSE_UNKNOWN, name_other_defect(judgement));
    }
}
