/* Damage to the heap. */
#include "diagnose/rules.h"
#include "names/roles.h"

static const char *find_allocator_complaint(const struct inquiry *inquiry)
{
    return find_message(
        inquiry, MESSAGE_FATAL,
        WORDS("malloc(): ", "free(): ", "realloc(): ", "munmap_chunk(): ", "mremap_chunk(): ",
              "malloc_consolidate(): ", "tcache_thread_shutdown(): ", "double free",
              "corrupted double-linked", "corrupted size vs.", "invalid fastbin entry",
              "invalid chunk size", "sysmalloc: Assertion", "_int_malloc: Assertion",
              "malloc assertion failure", "int_mallinfo(): ", "pointer being freed was not",
              "pointer being realloc'd was not", "checksum for freed object",
              "Heap corruption detected", "0xc0000374", "Attempt to free invalid pointer"));
}

static bool faulted_inside_allocator(const struct inquiry *inquiry)
{
    return is_memory_fault(inquiry) && !fault_address(inquiry).known && inquiry->top &&
           frame_is_allocator(inquiry->top);
}

bool heap_verdict(struct inquiry *inquiry)
{
    const char *complaint = find_allocator_complaint(inquiry);
    bool proven =
        complaint || find_frame(inquiry, WORDS("malloc_printerr")) ||
        signal_is(inquiry, "STATUS_HEAP_CORRUPTION", "EXCEPTION_HEAP_CORRUPTION", "0xc0000374");
    if (!proven && !faulted_inside_allocator(inquiry))
        return false;

    if (complaint)
        add_evidence(inquiry, "The allocator said: %s", complaint);
    add_evidence(inquiry, "The stack shows where the damage was found, not where it was done.");
    add_next_step(inquiry, "Catch the bad access itself, with no rebuild: %s.",
                  say_run_line(inquiry, "--guard-heap"));
    return conclude(inquiry, CAUSE_HEAP_CORRUPTION, proven ? CONFIDENCE_CERTAIN : CONFIDENCE_LIKELY,
                    string_contains(complaint, "double free detected")
                        ? "A block was freed twice."
                        : "The allocator found its heap damaged: earlier, something overran a "
                          "block, freed one twice, or used one after freeing it.");
}
