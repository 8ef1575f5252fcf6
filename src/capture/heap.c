/* Decides whether the heap is worth a look: a walk is slow, and most crashes are not its fault. */
#include "runtimes/glibc/heap.h"
#include "base/stage.h"
#include "capture/state.h"
#include "names/roles.h"

/* A stripped libc does not name the allocator's insides, but malloc and free are further out. */
static bool failed_in_allocator(const struct thread *thread)
{
    vector_for_each (frame, &thread->frames) {
        if (frame->handler)
            continue;
        if (frame_is_allocator(frame))
            return true;
        if (frame_owner(frame).role != ROLE_SYSTEM && !frame_is_abort_path(frame))
            return false;
    }
    return false;
}

void heap_examine(struct capture *capture)
{
    const struct thread *thread = report_failing_thread(capture->report);
    if (!thread)
        return;
    stage_enter("heap");
    if (!guarded_record(capture) && failed_in_allocator(thread))
        glibc_check_heap(capture->target, capture->report);
}
