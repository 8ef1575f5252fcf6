/* Decides whether the heap is worth a look: a walk is slow, and most crashes are not its fault. */
#include "base/stage.h"
#include "capture/state.h"
#include "names/allocator.h"
#include "names/roles.h"
#include "target/libc.h"

/* A stripped libc does not name the allocator's insides, but malloc and free are further out. */
static bool failed_in_allocator(const struct thread *thread)
{
    vector_for_each (frame, &thread->frames) {
        if (frame->handler)
            continue;
        if (frame_is_allocator(frame))
            return true;
        if (!frame_is_system(frame) && !frame_is_abort_path(frame))
            return false;
    }
    return false;
}

/* From glibc 2.43 free() ends in tail calls, and leaves no frame of its own. */
static bool allocator_aborted(const struct report *report)
{
    vector_for_each (message, &report->messages)
        if (string_starts_with_any(message->text, "free(): ", "malloc(): ", "realloc(): ",
                                   "munmap_chunk(): ", "double free or corruption", "corrupted "))
            return true;
    return false;
}

/* The module whose malloc the program calls, if that is not the C library. */
static const struct target_module *other_allocator(const struct target *target)
{
    vector_for_each (module, &target->modules)
        if (module_replaces_malloc((*module)->name))
            return *module;
    const struct target_module *first = target_module_exporting(target, "malloc");
    if (first && first != target_libc_module(target) && first == target->modules.items[0])
        return first;
    return NULL;
}

static void check_heap(struct capture *capture)
{
    struct report *report = capture->report;
    const struct target_module *other = other_allocator(capture->target);
    if (other) {
        report->heap.allocator = arena_string(&report->arena, other->name);
        report->heap.allocator_type = ALLOCATOR_OTHER;
        return;
    }
    report->heap.allocator = target_libc(capture->target)->name;
    report->heap.allocator_type = ALLOCATOR_LIBC;
    runtimes_for_each (runtime, capture, check_heap)
        runtime->hooks->check_heap(runtime->state);
}

void heap_examine(struct capture *capture)
{
    const struct thread *thread = report_failing_thread(capture->report);
    if (!thread)
        return;
    stage_enter("heap");
    if (!guarded_record(capture) &&
        (failed_in_allocator(thread) || allocator_aborted(capture->report)))
        check_heap(capture);
}
