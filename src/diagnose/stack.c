/* The two ways in which a stack fails: it runs out, or something overwrites it. */
#include "diagnose/garbage.h"
#include "diagnose/remedies.h"
#include "diagnose/rules.h"
#include "names/labels.h"
#include "names/roles.h"
#include "report/recursion.h"

enum {
    LARGEST_FRAME = 64 * KIB,  /* above the stack pointer, as far as a new frame's accesses reach */
    LONGEST_PROBE = 128 * KIB, /* below it: a JVM touches the stack ahead of its need */
    SHORT_PROBE = 4 * KIB,     /* the red zone, a push, or a compiler's probe */
    GUARD_ZONE = 16 * KIB,     /* how far from the stack's recorded end its guard pages may lie */
    LONGEST_LEAP = 1024 * MIB,
    DEEP_RECURSION = 90, /* logs cut stacks short, Python's at 100 frames */
    FEWEST_ROUNDS = 10,
    RUNAWAY_ROUNDS = 900,
};

static bool address_is_at_stack_end(const struct judgement *judgement, uint64_t address)
{
    const struct thread *thread = judgement->thread;
    struct number pointer = thread_stack_pointer(thread);
    if (!pointer.known || address < NULL_PAGE_END ||
        judgement->report->fault.access == ACCESS_EXECUTE ||
        address_is_noncanonical(judgement, address))
        return false;
    /* A large frame has taken the stack pointer right across the guard pages. */
    if (pointer.value < thread->stack_start.value && address >= pointer.value &&
        thread->stack_start.value - pointer.value < LONGEST_LEAP)
        return address < thread->stack_start.value + GUARD_ZONE;
    if (address >= pointer.value)
        return address - pointer.value < LARGEST_FRAME &&
               (thread->stack_start.known ? address < thread->stack_start.value + GUARD_ZONE
                                          : address - pointer.value < SHORT_PROBE);
    if (pointer.value - address <= SHORT_PROBE)
        return true;
    return pointer.value - address < LONGEST_PROBE && thread->stack_start.known &&
           address + GUARD_ZONE - thread->stack_start.value < LONGEST_PROBE;
}

/* For want of a stack pointer: just under a page's edge, where Linux keeps stacks. */
static bool address_could_end_stack(uint64_t address)
{
    return address >> 40 == 0x7f && address % (4 * KIB) >= 3 * KIB;
}

static const char *say_round(const struct judgement *judgement, const struct frame *first,
                             size_t period)
{
    enum { MOST_NAMES = 4 };
    AUTO_BUFFER struct buffer names = {0};
    size_t named = 0;
    for (size_t i = period; i-- > 0 && named < MOST_NAMES;)
        if (!frame_is_platform(&first[i]) || period <= MOST_NAMES)
            buffer_format(&names, "%s%s", named++ ? " → " : "",
                          label_function(&judgement->report->arena, &first[i]));
    return say(judgement, "%s",
               named ? names.data : label_function(&judgement->report->arena, first));
}

/*
 * In a deep stack that follows no pattern, such as a parser's over nested input: a frame of the
 * function that recurs most among the innermost ones. Otherwise NULL.
 */
static const struct frame *find_irregular_recursion(const frame_list *frames)
{
    enum { COMPARED = 256, FEWEST_CALLS = 16 };
    const struct frame *commonest = NULL;
    size_t most = FEWEST_CALLS - 1, count = MIN(frames->count, COMPARED);
    for (size_t i = 0; frames->count >= DEEP_RECURSION && i < count; i++) {
        size_t calls = 0;
        for (size_t other = i; other < count && frames->items[i].function; other++)
            calls += string_equals(frames->items[other].function, frames->items[i].function);
        if (calls > most) {
            most = calls;
            commonest = &frames->items[i];
        }
    }
    return commonest;
}

static void cite_stack_size(struct judgement *judgement)
{
    const struct thread *thread = judgement->thread;
    struct number pointer = thread_stack_pointer(thread);
    if (pointer.known && pointer.value + LARGEST_FRAME < thread->stack_start.value)
        add_evidence(judgement, "The stack would have had to grow to %s.",
                     text_size(thread->stack_end.value - pointer.value).text);
    else if (thread->stack_start.known && thread->stack_end.value > thread->stack_start.value)
        add_evidence(judgement, "The thread's stack is %s.",
                     text_size(thread->stack_end.value - thread->stack_start.value).text);
}

static void suggest_limit_on_depth(struct judgement *judgement)
{
    add_next_step(judgement,
                  "Limit the depth of this recursion. If that depth is legitimate, enlarge the "
                  "stack with %s.",
                  say_stack_setting(judgement));
}

/* For other frames the actor is a phrase, such as "Code in libffi". */
static const char *say_where(struct judgement *judgement)
{
    const struct frame *blamed = judgement->blamed;
    bool is_named = blamed && blamed->function && !frame_is_managed(blamed);
    return is_named ? say(judgement, "in %s", label_function(&judgement->report->arena, blamed))
                    : "there";
}

static bool conclude_without_rounds(struct judgement *judgement, enum confidence confidence)
{
    const struct frame *recurring = find_irregular_recursion(&judgement->thread->frames);
    if (judgement->thread->frames.count <= 1) {
        add_next_step(judgement,
                      "Look for a recursion without end or a large local array, or enlarge the "
                      "stack with %s.",
                      say_stack_setting(judgement));
        return conclude(judgement, CAUSE_STACK_OVERFLOW, confidence, "%s ran out of stack.",
                        judgement->top ? judgement->actor
                        : judgement->thread->name
                            ? say(judgement, "Thread \"%s\"", judgement->thread->name)
                            : "A thread");
    }
    if (!recurring) {
        if (judgement->blamed && judgement->blamed->role == ROLE_LIBRARY)
            add_next_step(judgement, "Enlarge the stack with %s.", say_stack_setting(judgement));
        else
            add_next_step(
                judgement,
                "Look for a large local array or alloca %s, or enlarge the stack with %s.",
                say_where(judgement), say_stack_setting(judgement));
        return conclude(judgement, CAUSE_STACK_OVERFLOW, confidence, "%s ran out of stack.",
                        judgement->actor);
    }
    judgement->blamed = recurring;
    suggest_limit_on_depth(judgement);
    return conclude(judgement, CAUSE_STACK_OVERFLOW, confidence,
                    "The stack ran out in a deep recursion through %s.",
                    label_function(&judgement->report->arena, recurring));
}

/* Whether the stack ends, or leaves frames out, while the recursion lasts. */
static bool rounds_go_on(const struct thread *thread, size_t index, struct repetition repetition)
{
    size_t end = index + repetition.span;
    for (size_t i = index; i < end; i++)
        if (thread->frames.items[i].omitted_after)
            return true;
    return !thread->frames.items[index].recursion.times &&
           thread->frames.count - end < repetition.period;
}

bool stack_overflow_verdict(struct judgement *judgement)
{
    const struct report *report = judgement->report;
    struct number address = fault_address(judgement);
    bool announced = signal_is(judgement, "EXCEPTION_STACK_OVERFLOW") ||
                     find_message(judgement, MESSAGE_FATAL,
                                  WORDS("stack overflow", "Stack overflow", "overflowed its stack",
                                        "Sanitizer: stack-overflow"));
    bool in_guard =
        slice_contains_ignoring_case(slice_of(report->fault.mapping.path), "stack guard");
    if (!announced && !in_guard && !is_memory_fault(judgement))
        return false;

    size_t index = 0;
    struct repetition deepest = frames_deepest_repetition(&judgement->thread->frames, &index);
    bool deep = deepest.times >= DEEP_RECURSION / (int64_t)MAX(deepest.period, 1U) &&
                deepest.times >= FEWEST_ROUNDS;
    /* Go lists 50 frames from each end, and a sanitizer the first 250. */
    bool is_cut = deepest.times >= FEWEST_ROUNDS && rounds_go_on(judgement->thread, index, deepest);
    deep |= announced && is_cut;
    bool has_pointer = thread_stack_pointer(judgement->thread).known;
    /* A debugger's `bt 30` shows no more of a runaway recursion than that. */
    bool fits_cut =
        is_cut && !has_pointer && address.known && address_could_end_stack(address.value);
    deep |= fits_cut;
    bool at_end = in_guard || (address.known && address_is_at_stack_end(judgement, address.value));
    bool nothing_against =
        !address.known || fits_cut ||
        (address.value >= NULL_PAGE_END && deepest.times > RUNAWAY_ROUNDS && !has_pointer);
    if (!announced && !at_end && !(deep && nothing_against))
        return false;

    if (at_end && address.known)
        add_evidence(judgement,
                     "The fault address %#" PRIx64 " lies just past the end of the stack.",
                     address.value);
    cite_stack_size(judgement);
    enum confidence confidence =
        announced || in_guard || (at_end && (deep || judgement->thread->stack_start.known))
            ? CONFIDENCE_CERTAIN
            : CONFIDENCE_LIKELY;
    if (!deep)
        return conclude_without_rounds(judgement, confidence);

    struct thread round = {.frames = {&judgement->thread->frames.items[index], deepest.period}};
    judgement->blamed = thread_user_frame(&round) ?: round.frames.items;
    suggest_limit_on_depth(judgement);
    return conclude(judgement, CAUSE_STACK_OVERFLOW, confidence,
                    "The stack ran out after %s%s of %s.", is_cut ? "at least " : "",
                    text_count((uint64_t)deepest.times, "round").text,
                    say_round(judgement, round.frames.items, deepest.period));
}

static bool blame_canary(struct judgement *judgement)
{
    const char *message =
        find_message(judgement, MESSAGE_FATAL,
                     WORDS("stack smashing detected", "stack buffer overflow", "stack-buffer-"));
    if (!message && !find_frame(judgement, WORDS("__stack_chk_fail", "__stack_chk_fail_local")) &&
        !signal_is(judgement, "STATUS_STACK_BUFFER_OVERRUN"))
        return false;
    if (message)
        add_evidence(judgement, "The stack protector said: %s", message);
    return conclude(judgement, CAUSE_STACK_CORRUPTION, CONFIDENCE_CERTAIN,
                    "%s found its stack frame overwritten when it was about to return.",
                    judgement->actor);
}

/* A newer Arm processor traps where a signature is wrong. Capstone 4 knows these only as hints. */
static bool failed_to_authenticate(const struct judgement *judgement)
{
    return signal_is(judgement, "SIGILL") &&
           string_is_any(judgement->report->fault.instruction, "autiasp", "autibsp", "retaa",
                         "retab", "hint #0x1d", "hint #0x1f");
}

static bool blame_return_address(struct judgement *judgement)
{
    const struct fault *fault = &judgement->report->fault;
    if (failed_to_authenticate(judgement))
        return conclude(judgement, CAUSE_STACK_CORRUPTION, CONFIDENCE_LIKELY,
                        "%s tried to return, but its return address no longer fits its signature.",
                        judgement->actor);
    bool returning = string_starts_with_any(fault->instruction, "ret", "repz ret", "rep ret");
    if (!is_memory_fault(judgement) ||
        (!returning && !(judgement->thread->stack_damaged && fault->access == ACCESS_EXECUTE)))
        return false;

    /* The return address was good, and the code has gone from under it. */
    const struct unloaded_library *unloaded = &judgement->report->boundary.unloaded;
    if (!returning && (unloaded->offset.known ||
                       (unloaded->count > 0 && fault->unmapped && is_among_libraries(judgement))))
        return false;

    if (fault->address.known) {
        const char *garbage = describe_garbage(judgement, fault->address.value);
        add_evidence(judgement, "The return address is %#" PRIx64 "%s%s.", fault->address.value,
                     garbage ? ", which is " : "", garbage ?: "");
    }
    if (!returning)
        return conclude(
            judgement, CAUSE_STACK_CORRUPTION, CONFIDENCE_LIKELY,
            "A function returned to an address that had been overwritten on the stack.");
    return conclude(judgement, CAUSE_STACK_CORRUPTION, CONFIDENCE_CERTAIN,
                    "%s tried to return, but its return address had been overwritten.",
                    judgement->actor);
}

static bool blame_runaway_write(struct judgement *judgement)
{
    const struct thread *thread = judgement->thread;
    struct number address = fault_address(judgement);
    if (!is_memory_fault(judgement) || judgement->report->fault.access != ACCESS_WRITE ||
        !address.known || !thread->stack_end.known ||
        address.value - thread->stack_end.value >= SHORT_PROBE || !thread->stack_damaged)
        return false;
    return conclude(judgement, CAUSE_STACK_CORRUPTION, CONFIDENCE_CERTAIN,
                    "%s wrote past a local buffer, all the way to the top of the stack.",
                    judgement->actor);
}

bool smashed_stack_verdict(struct judgement *judgement)
{
    if (!blame_canary(judgement) && !blame_return_address(judgement) &&
        !blame_runaway_write(judgement))
        return false;
    if (judgement->blamed && judgement->blamed->role == ROLE_LIBRARY)
        return true; /* the user can change only the call, which culprit_advice() names */
    add_next_step(judgement,
                  "Look for a write past the end of a local array%s. A build with "
                  "`-fsanitize=address` stops at that write.",
                  judgement->blamed && judgement->blamed->function &&
                          judgement->blamed->found_by != FOUND_BY_SCAN
                      ? say(judgement, " of %s", judgement->actor)
                      : "");
    return true;
}
