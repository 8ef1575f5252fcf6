#include "group/signature.h"

#include "names/labels.h"
#include "names/roles.h"

#include <inttypes.h>

void signature_add_without_numbers(struct buffer *out, struct slice text)
{
    while (text.size > 0) {
        if (!char_is_digit(text.data[0])) {
            buffer_add_char(out, text.data[0]);
            text = slice_from(text, 1);
            continue;
        }
        bool hex = slice_skip(&text, "0x") || slice_starts_with(text, "000");
        slice_take_while(&text, hex ? char_is_hex : char_is_digit);
        buffer_add_char(out, 'N');
    }
}

/* Lambdas, closures, proxies and accessors are numbered in the order in which they were made. */
static bool name_is_generated(const char *name)
{
    return strpbrk(name, "$#{") ||
           string_contains_any(name, "Generated", "._omp_fn", "ByteBuddy", "block (");
}

/* A library's version changes with an upgrade, and an unpacked one's name with each run. */
static const char *signature_of_address(struct arena *arena, const struct frame *frame)
{
    AUTO_BUFFER struct buffer name = {0};
    signature_add_without_numbers(&name,
                                  slice_before(slice_of(path_basename(frame->module)), ".so"));
    /* Address randomisation keeps an address's place within its page. */
    uint64_t offset =
        frame->module_offset.known ? frame->module_offset.value : frame->address.value % (4 * KIB);
    buffer_format(&name, "+%" PRIx64, offset);
    return arena_slice(arena, buffer_slice(&name));
}

static const char *signature_of_name(struct arena *arena, const char *function)
{
    if (string_starts_with(function, "IA__")) /* GLib's alias for calls from within a library */
        function += strlen("IA__");
    if (!strchr(function, '<') && !name_is_generated(function))
        return function;

    AUTO_BUFFER struct buffer plain = {0};
    AUTO_BUFFER struct buffer name = {0};
    name_add_without_templates(&plain, function, "");
    if (!name_is_generated(buffer_string(&plain)))
        return arena_slice(arena, buffer_slice(&plain));
    signature_add_without_numbers(&name, buffer_slice(&plain));
    return arena_slice(arena, buffer_slice(&name));
}

static bool frame_is_machinery(const struct frame *frame)
{
    return frame->trampoline || frame->found_by == FOUND_BY_SCAN || frame_is_abort_path(frame) ||
           frame_is_allocator(frame) || frame_is_startup(frame);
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
        frame_owner(&first[1]).role != ROLE_SYSTEM || frame_is_machinery(&first[1]))
        return NULL;
    return first[1].function;
}

string_list signature_of_thread(struct arena *arena, const struct thread *thread,
                                const struct frame *first, size_t most)
{
    enum { MOST_FRAMES_SEARCHED = 512 };
    string_list names = {0};
    first = first ?: thread_top_frame(thread);
    size_t count = first ? thread->frames.count - (size_t)(first - thread->frames.items) : 0;
    const char *caller = system_caller(first, count);
    if (caller)
        vector_append(arena, &names, caller);

    bool in_runtime = true;
    bool leading = !caller;
    for (size_t i = 0; i < MIN(count, MOST_FRAMES_SEARCHED) && names.count < most; i++) {
        const struct frame *frame = &first[i];
        enum role role =
            frame_is_identifiable(frame, leading) ? frame_owner(frame).role : ROLE_SYSTEM;
        if (role == ROLE_SYSTEM || (role != ROLE_USER && !in_runtime) || frame_is_machinery(frame))
            continue;
        leading &= !frame->function && !frame->module;
        in_runtime &= role != ROLE_USER;
        const char *name = frame->function ? signature_of_name(arena, frame->function)
                                           : signature_of_address(arena, frame);
        if (!string_list_contains(&names, name))
            vector_append(arena, &names, name);
    }
    return names;
}
