#include "group/signature.h"

#include "group/site.h"
#include "group/spelling.h"

static bool frame_is_machinery(const struct frame *frame)
{
    return frame->trampoline || frame->found_by == FOUND_BY_SCAN || frame->part == PART_ABORT ||
           frame->part == PART_ALLOCATOR || frame->part == PART_STARTUP;
}

/*
 * Generated code moves. An address with no module counts only at the top: further out it is likely
 * to be garbage from a debugger that has lost its way.
 */
static bool frame_is_identifiable(const struct frame *frame, bool leading)
{
    return frame->function || (frame->module && frame->language != LANGUAGE_JIT) ||
           (frame->address.known && frame->language != LANGUAGE_JIT && leading);
}

/* libc called a pointer that leads nowhere, as exit does into a library that has been unloaded. */
static const char *system_caller(const struct frame *first, size_t count)
{
    if (count < 2 || first->function || first->module || !first[1].function ||
        first[1].role != ROLE_SYSTEM || frame_is_machinery(&first[1]))
        return NULL;
    return first[1].function;
}

string_list signature_of_frames(struct arena *arena, const frame_list *frames,
                                const struct frame *first, size_t most)
{
    enum { MOST_FRAMES_SEARCHED = 512 };
    string_list names = {0};
    first = first ?: thread_top_frame(&(struct thread){.frames = *frames});
    size_t count = first ? frames->count - (size_t)(first - frames->items) : 0;
    const char *caller = system_caller(first, count);
    if (caller)
        vector_append(arena, &names, caller);

    bool in_runtime = true;
    bool leading = !caller;
    for (size_t i = 0; i < MIN(count, MOST_FRAMES_SEARCHED) && names.count < most; i++) {
        const struct frame *frame = &first[i];
        bool of_application = frame_is_of_application(frame);
        if (frame->role == ROLE_SYSTEM || (!of_application && !in_runtime) ||
            !frame_is_identifiable(frame, leading) || frame_is_machinery(frame))
            continue;
        leading &= !frame->function && !frame->module;
        in_runtime &= !of_application;
        const char *name = spell_frame(arena, frame);
        if (!string_list_contains(&names, name))
            vector_append(arena, &names, name);
    }
    return names;
}

string_list signature_of_thread(struct arena *arena, const struct report *report,
                                const struct thread *thread, size_t most)
{
    struct site site = site_of_thread(arena, report, thread);
    string_list names = signature_of_frames(arena, &thread->frames, site.frame, most);
    /* A frame that is passed over, such as libc's, gives its place to the next. */
    if (site.frame && names.count > 0 &&
        string_equals(names.items[0], spell_frame(arena, site.frame)))
        names.items[0] = site.name;
    return names;
}
