#include "names/roles.h"

static enum part part_of(const struct frame *frame)
{
    if (frame_is_abort_path(frame))
        return PART_ABORT;
    if (frame_is_allocator(frame))
        return PART_ALLOCATOR;
    if (frame_is_startup(frame))
        return PART_STARTUP;
    return frame_is_waiting(frame) ? PART_WAITING : PART_NONE;
}

static void classify_frame(struct report *report, struct frame *frame)
{
    struct code_owner owner = frame_owner(frame);
    struct slice path = slice_of(frame->module ?: frame->file);
    frame->role = owner.role;
    frame->part = part_of(frame);
    frame->package = owner.name;
    frame->package_version = NULL;
    if (owner.role == ROLE_USER && frame_is_library_code(frame)) {
        frame->role = ROLE_STANDARD;
    } else if (owner.role == ROLE_USER && slice_skip_past(&path, "-packages/")) {
        frame->role = ROLE_LIBRARY;
        frame->package = report_text(report, slice_before(slice_before(path, "/"), "."));
    }
}

void report_classify(struct report *report)
{
    vector_for_each (thread, &report->threads)
        vector_for_each (frame, &thread->frames)
            classify_frame(report, frame);
}
