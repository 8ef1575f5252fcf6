#include "names/roles.h"

#include "names/meaning.h"

static struct meaning meaning_of(const struct frame *frame)
{
    if (frame->role == ROLE_UNKNOWN)
        return frame_meaning(frame, LINKAGE_MAYBE_STATIC);
    return (struct meaning){.role = frame->role, .part = frame->part, .package = frame->package};
}

static bool role_is_platform(enum role role)
{
    return role == ROLE_SYSTEM || role == ROLE_RUNTIME || role == ROLE_GLUE;
}

enum role module_role(const char *path)
{
    const struct dialect *dialect = dialect_of_module(path);
    return dialect && role_is_platform(dialect->role) ? dialect->role : ROLE_USER;
}

bool frame_is_platform(const struct frame *frame)
{
    return role_is_platform(frame->role);
}

bool frame_is_system(const struct frame *frame)
{
    return meaning_of(frame).role == ROLE_SYSTEM;
}

enum part frame_part(const struct frame *frame)
{
    return meaning_of(frame).part;
}

bool frame_is_library_code(const struct frame *frame)
{
    return meaning_of(frame).role == ROLE_STANDARD;
}

static bool frame_can_be_blamed(const struct frame *frame)
{
    if (frame->handler || (!frame->function && !frame->module))
        return false;
    struct meaning meaning = meaning_of(frame);
    if (meaning.part == PART_ABORT || meaning.part == PART_ALLOCATOR ||
        meaning.part == PART_STARTUP)
        return false;
    return meaning.role != ROLE_SYSTEM &&
           (meaning.role != ROLE_STANDARD || frame_is_managed(frame));
}

bool frame_is_own(const struct frame *frame)
{
    return frame->role == ROLE_USER && frame_can_be_blamed(frame);
}

static bool frame_is_application(const struct frame *frame)
{
    return (frame->role == ROLE_USER || frame->role == ROLE_LIBRARY) && frame_can_be_blamed(frame);
}

static const struct frame *innermost(const struct thread *thread,
                                     bool (*fits)(const struct frame *))
{
    vector_for_each (frame, &thread->frames)
        if (fits(frame))
            return frame;
    return NULL;
}

const struct frame *thread_blamed_frame(const struct thread *thread)
{
    return innermost(thread, frame_can_be_blamed);
}

const struct frame *thread_application_frame(const struct thread *thread)
{
    return innermost(thread, frame_is_application);
}

const struct frame *thread_own_frame(const struct thread *thread)
{
    return innermost(thread, frame_is_own);
}

const struct frame *thread_user_frame(const struct thread *thread)
{
    return thread_own_frame(thread) ?: thread_application_frame(thread);
}

const struct frame *thread_library_frame(const struct thread *thread)
{
    const struct frame *frame = thread_application_frame(thread);
    return frame && frame->role == ROLE_LIBRARY ? frame : NULL;
}

const struct frame *thread_communication_frame(const struct thread *thread)
{
    const struct frame *call = NULL;
    vector_for_each (frame, &thread->frames) {
        if (frame->part == PART_COMMUNICATION && (frame->function || !call))
            call = frame;
        else if (frame_is_own(frame))
            break;
    }
    return call;
}

const struct frame *thread_library_entry(const struct thread *thread)
{
    const struct frame *inner = thread_library_frame(thread);
    const struct frame *own = thread_own_frame(thread);
    if (!inner || !own)
        return NULL;
    const struct frame *entry = own - 1;
    while (entry > inner && (entry->role != ROLE_LIBRARY || !entry->function))
        entry--;
    return entry;
}

bool thread_is_launcher(const struct thread *thread)
{
    return lock_is_join(&thread->waits_for) && !thread_user_frame(thread);
}
