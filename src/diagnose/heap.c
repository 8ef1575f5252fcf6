/* Damage to the heap: caught in the act by the guard, or noticed later by the allocator. */
#include "diagnose/garbage.h"
#include "diagnose/remedies.h"
#include "diagnose/rules.h"
#include "names/roles.h"

static const char *find_allocator_complaint(const struct judgement *judgement)
{
    return find_message(
        judgement, MESSAGE_FATAL,
        WORDS("malloc(): ", "free(): ", "realloc(): ", "munmap_chunk(): ", "mremap_chunk(): ",
              "malloc_consolidate(): ", "tcache_thread_shutdown(): ", "double free",
              "corrupted double-linked", "corrupted size vs.", "invalid fastbin entry",
              "invalid chunk size", "sysmalloc: Assertion", "_int_malloc: Assertion",
              "malloc assertion failure", "int_mallinfo(): ", "pointer being freed was not",
              "pointer being realloc'd was not", "checksum for freed object",
              "Heap corruption detected", "0xc0000374", "Attempt to free invalid pointer",
              "malloc: *** error for object", "AddressSanitizer: heap-", "attempting double-free",
              "attempting free on"));
}

static const char *const headlines[] = {
    [HEAP_OVERRUN] = "Heap overrun",
    [HEAP_UNDERRUN] = "Heap underrun",
    [HEAP_WRITE_AFTER_FREE] = "Use after free",
    [HEAP_READ_AFTER_FREE] = "Use after free",
    [HEAP_DOUBLE_FREE] = "Double free",
    [HEAP_INVALID_FREE] = "Invalid free",
};

/* "the block of 96,000 bytes at 0x7f10" */
static const char *say_block(const struct judgement *judgement)
{
    const struct heap_block *block = &judgement->report->heap.block;
    if (!block->size.known)
        return "a block";
    bool exact = judgement->report->heap.allocator_type == ALLOCATOR_GUARD;
    const char *size = say(judgement, "block of %s%s", exact ? "" : "up to ",
                           text_count(block->size.value, "byte").text);
    return block->address.known ? say(judgement, "the %s at %#" PRIx64, size, block->address.value)
                                : say(judgement, "a %s", size);
}

/* "8 bytes past the end of" */
static const char *say_position(const struct judgement *judgement)
{
    const struct heap *heap = &judgement->report->heap;
    uint64_t offset = heap->address.value - heap->block.address.value;
    if (heap->address.value < heap->block.address.value)
        return say(judgement, "%s before", text_count(-offset, "byte").text);
    if (offset < heap->block.size.value)
        return say(judgement, "at offset %" PRIu64 " of", offset);
    offset -= heap->block.size.value;
    return offset ? say(judgement, "%s past the end of", text_count(offset, "byte").text)
                  : "just past the end of";
}

static bool conclude_caught(struct judgement *judgement)
{
    const struct report *report = judgement->report;
    enum heap_damage damage = report->heap.damage;
    const char *block = say_block(judgement);
    judgement->headline = headlines[damage];
    if (damage == HEAP_DOUBLE_FREE)
        return conclude(judgement, CAUSE_HEAP_CORRUPTION, CONFIDENCE_CERTAIN,
                        "%s freed %s, which had been freed already.", judgement->actor, block);
    if (damage == HEAP_INVALID_FREE)
        return conclude(judgement, CAUSE_HEAP_CORRUPTION, CONFIDENCE_CERTAIN,
                        "%s freed a pointer that lies %s %s.", judgement->actor,
                        say_position(judgement), block);

    if (!is_memory_fault(judgement)) {
        judgement->headline = say(judgement, "%s, found at the free", headlines[damage]);
        add_evidence(judgement, "The write was too near the block to reach the guard page, so the "
                                "stack shows where the block was freed.");
        add_next_step(judgement,
                      "Check the code that fills this block for an off-by-one, such as a "
                      "string's closing NUL.");
        return conclude(judgement, CAUSE_HEAP_CORRUPTION, CONFIDENCE_CERTAIN,
                        "Something wrote %s %s.", say_position(judgement), block);
    }
    bool freed = damage == HEAP_WRITE_AFTER_FREE || damage == HEAP_READ_AFTER_FREE;
    add_evidence(
        judgement,
        "The guard stopped this very access, so the stack shows where the damage is done.");
    if (freed)
        add_next_step(judgement, "Keep the block until %s is done with it%s.", judgement->actor,
                      judgement->blamed && judgement->blamed->role == ROLE_USER
                          ? ", or drop the pointer when it is freed"
                          : "");
    else
        add_next_step(judgement,
                      "Compare the length that %s is given with the size that was allocated.",
                      judgement->actor);
    return conclude(judgement, CAUSE_HEAP_CORRUPTION, CONFIDENCE_CERTAIN, "%s %s %s %s%s.",
                    judgement->actor, report->fault.access == ACCESS_WRITE ? "wrote" : "read",
                    say_position(judgement), block, freed ? ", which had been freed" : "");
}

static void cite_damaged_word(struct judgement *judgement)
{
    const struct heap *heap = &judgement->report->heap;
    if (!heap->field || !heap->found.known)
        return;
    const char *garbage = heap->points_into ? say(judgement, "a pointer to %s", heap->points_into)
                                            : describe_garbage(judgement, heap->found.value);
    AUTO_BUFFER struct buffer text = {0};
    buffer_format(&text, "The %s field of the %s at %#" PRIx64, heap->field,
                  string_contains(heap->field, "size") ? "header that follows it" : "free list",
                  heap->address.value);
    if (heap->expected.known)
        buffer_format(&text, " should hold %#" PRIx64 ", but", heap->expected.value);
    buffer_format(&text, " holds %#" PRIx64, heap->found.value);
    if (garbage)
        buffer_format(&text, ": %s", garbage);
    if (heap->repeats > 2)
        buffer_format(&text, ", repeated");
    add_evidence(judgement, "%s.", text.data);
}

static void cite_walk(struct judgement *judgement)
{
    const struct heap *heap = &judgement->report->heap;
    if (heap->damage != HEAP_NOTHING_FOUND)
        cite_damaged_word(judgement);
    else if (heap->allocator_type == ALLOCATOR_LIBC && heap->blocks_checked.value > 0)
        add_evidence(judgement,
                     heap->incomplete
                         ? "The first %s of the heap are whole; the rest could not be walked."
                         : "All %s of the heap are whole, so the pointer that was passed may never "
                           "have come from malloc.",
                     text_count(heap->blocks_checked.value, "chunk").text);
    else if (heap->allocator && !heap->faulted &&
             (heap->allocator_type == ALLOCATOR_OTHER || !heap->blocks_checked.known))
        add_evidence(
            judgement,
            "The process allocates with %s, to which the walk of glibc's heap does not apply.",
            heap->allocator);
}

/* glibc rounds a request up by less than 16 bytes, and may add 16 that it cannot split off. */
static void suggest_guard(struct judgement *judgement)
{
    enum { MOST_ROUNDING = 31 };
    const struct heap *heap = &judgement->report->heap;
    uint64_t size = heap->block.size.value;
    const char *flags = "--guard-heap";
    if (heap->block.size.known)
        flags = say(judgement, "%s --guard-size %" PRIu64 "-%" PRIu64, flags,
                    size - MIN(size, MOST_ROUNDING), size);
    if (heap->blocks_skipped.value > 0 && !heap->block.size.known)
        add_next_step(judgement,
                      "The guard left out %s to stay within its budget: narrow it with "
                      "`--guard-module`, or raise `--guard-budget`.",
                      text_count(heap->blocks_skipped.value, "block").text);
    else if (guard_would_apply(judgement))
        add_next_step(judgement, "Catch the bad access itself, with no rebuild%s: %s",
                      say_on_linux(judgement), say_run_line(judgement, flags));
}

static void explain_damage(struct judgement *judgement)
{
    cite_walk(judgement);
    add_evidence(judgement, "The stack shows where the damage was found, not where it was done.");
    suggest_guard(judgement);
}

static const char *summarize_damage(const struct judgement *judgement, const char *complaint)
{
    switch (judgement->report->heap.damage) {
    case HEAP_OVERRUN:
        return say(judgement, "An overrun: something wrote past the end of %s.",
                   say_block(judgement));
    case HEAP_WRITE_AFTER_FREE:
        return say(judgement, "A write after free: something wrote to %s after it was freed.",
                   say_block(judgement));
    case HEAP_DOUBLE_FREE:
        return say(judgement, "A double free: %s was freed twice.", say_block(judgement));
    default:
        if (judgement->report->heap.damage == HEAP_INVALID_FREE ||
            string_contains(complaint, "(): invalid pointer"))
            return "The allocator was handed a pointer that it does not know: one that never came "
                   "from it, one into the middle of a block, or one whose header was overwritten.";
        return string_contains(complaint, "double free detected")
                   ? "A block was freed twice."
                   : "The allocator found its heap damaged: something overran a block, freed one "
                     "twice, or used one after freeing it.";
    }
}

void heap_explain_damage(struct judgement *judgement)
{
    add_evidence(judgement, "%s", summarize_damage(judgement, find_allocator_complaint(judgement)));
    explain_damage(judgement);
}

static bool failed_inside_allocator(const struct judgement *judgement)
{
    if (judgement->report->heap.faulted)
        return true;
    if (is_memory_fault(judgement))
        return !fault_address(judgement).known && judgement->top &&
               frame_is_allocator(judgement->top);
    /* Newer versions of tcmalloc trap where they used to abort. */
    if (signal_is(judgement, "SIGILL", "SIGTRAP"))
        return string_starts_with_any(judgement->report->fault.instruction, "ud", "brk") &&
               judgement->top && frame_is_allocator(judgement->top);
    if (!signal_is(judgement, "SIGABRT") || judgement->report->exception.type ||
        last_words(judgement))
        return false;
    vector_for_each (frame, &judgement->thread->frames)
        if (!frame->handler && frame < judgement->blamed && frame_is_allocator(frame) &&
            !string_starts_with(frame->function, "operator new"))
            return true;
    return false;
}

bool heap_verdict(struct judgement *judgement)
{
    const struct heap *heap = &judgement->report->heap;
    if (heap->damage != HEAP_NOTHING_FOUND && heap->allocator_type == ALLOCATOR_GUARD)
        return conclude_caught(judgement);

    const char *complaint = find_allocator_complaint(judgement);
    bool proven =
        complaint || heap->check_failed || heap->damage != HEAP_NOTHING_FOUND ||
        find_frame(judgement, WORDS("malloc_printerr")) ||
        signal_is(judgement, "STATUS_HEAP_CORRUPTION", "EXCEPTION_HEAP_CORRUPTION", "0xc0000374");
    if (!proven && !failed_inside_allocator(judgement))
        return false;
    if (string_contains(complaint, "Sanitizer"))
        return conclude(judgement, CAUSE_HEAP_CORRUPTION, CONFIDENCE_CERTAIN,
                        "%s was stopped by %s", judgement->actor, complaint);

    judgement->headline = "Heap corruption, found";
    if (complaint)
        add_evidence(judgement, "The allocator said: %s", complaint);
    if (heap->check_failed)
        add_evidence(judgement, "A check in %s's allocator failed, which it reports by a fault.",
                     heap->allocator);
    explain_damage(judgement);
    return conclude(judgement, CAUSE_HEAP_CORRUPTION,
                    proven ? CONFIDENCE_CERTAIN : CONFIDENCE_LIKELY, "%s",
                    summarize_damage(judgement, complaint));
}
