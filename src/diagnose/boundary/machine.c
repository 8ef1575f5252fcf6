/* What a managed language hides, and native code depends on: widths, stacks and alignment. */
#include "base/debug.h"
#include "diagnose/boundary/rules.h"
#include "diagnose/remedies.h"
#include "diagnose/rules.h"
#include "names/roles.h"
#include "report/recursion.h"

enum {
    USUAL_STACK = 8 * MIB,
    TINY_STACK = 512 * KIB, /* too small for recursions that are otherwise harmless */
    FEWEST_ROUNDS = 10,
    DEEP_STACK = 128, /* frames */
};

static bool has_glue(const struct thread *thread)
{
    vector_for_each (frame, &thread->frames)
        if (frame->role == ROLE_GLUE)
            return true;
    return false;
}

/* A log cannot show the whole pointer, but few other mistakes make a large negative int. */
static bool looks_sign_extended(const struct judgement *judgement)
{
    int64_t address = (int64_t)fault_address(judgement).value;
    return !report_is_first_hand(judgement->report) && address >= INT32_MIN &&
           address < INT32_MIN / 128 && has_glue(judgement->thread);
}

bool truncated_pointer_root_cause(struct judgement *judgement, struct finding *finding)
{
    const struct boundary *boundary = &judgement->report->boundary;
    if (judgement->report->diagnosis.cause != CAUSE_BAD_ADDRESS ||
        (!boundary->whole_pointer.known && !looks_sign_extended(judgement)))
        return false;

    const char *whole =
        boundary->whole_pointer.known
            ? say(judgement, "the valid address %#" PRIx64, boundary->whole_pointer.value)
            : "an address";
    *finding = (struct finding){
        .root_cause = ROOT_CAUSE_TRUNCATED_POINTER,
        .confidence =
            boundary->whole_pointer_basis == BASIS_READ ? CONFIDENCE_CERTAIN : CONFIDENCE_LIKELY,
        .headline = "Pointer truncated to 32 bits",
        .summary = say(judgement,
                       "The bad pointer is the low half of %s: it passed through an int.", whole),
        .fix = fix_for_caller(judgement, ROOT_CAUSE_TRUNCATED_POINTER,
                              "Declare the function that returns this pointer before calling it, "
                              "and keep it in a pointer or an `intptr_t`, never an `int`."),
    };
    return true;
}

/* Whoever started the thread chose its stack, and is its outermost frame after the system's. */
static const char *fix_for_starter(const struct judgement *judgement)
{
    const frame_list *frames = &judgement->thread->frames;
    for (size_t i = frames->count; i-- > 0;)
        if (frames->items[i].role != ROLE_SYSTEM && frames->items[i].role != ROLE_STANDARD)
            return dialect_fix(dialect_of_frame(&frames->items[i]), ROOT_CAUSE_SMALL_STACK);
    return NULL;
}

/* A crash handler often prints just one frame of a native recursion, so a log rules none out. */
static bool may_recurse(const struct judgement *judgement)
{
    const frame_list *frames = &judgement->thread->frames;
    size_t index;
    return !report_is_first_hand(judgement->report) || frames->count >= DEEP_STACK ||
           frames_deepest_repetition(frames, &index).times >= FEWEST_ROUNDS;
}

bool small_stack_root_cause(struct judgement *judgement, struct finding *finding)
{
    const struct thread *thread = judgement->thread;
    if (judgement->report->diagnosis.cause != CAUSE_STACK_OVERFLOW || !thread->stack_start.known ||
        !judgement->report->process.pid || thread->id == judgement->report->process.pid)
        return false;
    struct number pointer = thread_stack_pointer(thread);
    uint64_t size = thread->stack_end.value - thread->stack_start.value;
    uint64_t needed = pointer.known ? thread->stack_end.value - pointer.value : size;
    bool recurses = may_recurse(judgement);
    if (size > (recurses ? TINY_STACK : USUAL_STACK / 2) || needed > USUAL_STACK) {
        debug("rule", "a stack of the usual size is not shown to be enough");
        return false;
    }

    if (needed > size)
        add_evidence(judgement, "It needed at least %s.", text_size(needed).text);
    *finding = (struct finding){
        .root_cause = ROOT_CAUSE_SMALL_STACK,
        .confidence = recurses ? CONFIDENCE_POSSIBLE : CONFIDENCE_LIKELY,
        .headline = say(judgement, "Thread stack of %s too small", text_size(size).text),
        .summary = say(judgement,
                       "This thread has a stack of only %s, where a main thread usually has %s.",
                       text_size(size).text, text_size(USUAL_STACK).text),
        .fix = fix_for_starter(judgement)
                   ?: say(judgement, "Give the thread a larger stack with %s.",
                          say_stack_setting(judgement)),
        .fallback = recurses
                        ? "If it overflows a large stack too, the recursion has no end."
                        : say(judgement, "Or move the large local variables of %s to the heap.",
                              judgement->actor),
    };
    return true;
}

bool misaligned_root_cause(struct judgement *judgement, struct finding *finding)
{
    const struct fault *fault = &judgement->report->fault;
    if (judgement->report->diagnosis.cause != CAUSE_BAD_ADDRESS ||
        !is_misaligned_access(judgement) || fault->unmapped || fault->size <= 0)
        return false;

    bool of_stack = fault->base_value.known &&
                    fault->base_value.value == thread_stack_pointer(judgement->thread).value;
    if (fault->instruction)
        add_evidence(judgement, "The instruction is %s.", fault->instruction);
    *finding = (struct finding){
        .root_cause = ROOT_CAUSE_MISALIGNED_DATA,
        .confidence = fault->mapping.permissions ? CONFIDENCE_CERTAIN : CONFIDENCE_LIKELY,
        .headline = of_stack ? "Misaligned stack" : "Misaligned data",
        .summary = say(judgement,
                       "%s needs its data aligned to %" PRId64 " bytes, and the address is %" PRIu64
                       " past a multiple of that.",
                       judgement->actor, fault->size,
                       fault_address(judgement).value % (uint64_t)fault->size),
        .fix = of_stack ? "Align the stack in the assembly or generated code that calls it, or "
                          "build it with `-mstackrealign`."
                        : fix_for_caller(judgement, ROOT_CAUSE_MISALIGNED_DATA,
                                         "Allocate the data with `aligned_alloc` or `alignas`, and "
                                         "keep offsets into it a multiple of that alignment."),
        .fallback = of_stack ? NULL
                             : say(judgement, "Or have %s use unaligned loads and stores.",
                                   judgement->actor),
    };
    return true;
}
