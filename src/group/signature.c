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

const char *signature_of_frame(struct arena *arena, const struct frame *frame)
{
    if (frame->trampoline || frame->found_by == FOUND_BY_SCAN || frame_is_abort_path(frame) ||
        frame_is_allocator(frame) || frame_is_startup(frame))
        return NULL;
    if (!frame->function)
        return frame->module && module_owner(frame->module).role != ROLE_SYSTEM
                   ? signature_of_address(arena, frame)
                   : NULL;
    if (!strchr(frame->function, '<') && !name_is_generated(frame->function))
        return frame->function;

    AUTO_BUFFER struct buffer plain = {0};
    AUTO_BUFFER struct buffer name = {0};
    name_add_without_templates(&plain, frame->function, "");
    if (!name_is_generated(buffer_string(&plain)))
        return arena_slice(arena, buffer_slice(&plain));
    signature_add_without_numbers(&name, buffer_slice(&plain));
    return arena_slice(arena, buffer_slice(&name));
}

static bool list_has(const string_list *names, const char *name)
{
    vector_for_each (known, names)
        if (string_equals(*known, name))
            return true;
    return false;
}

string_list signature_of_thread(struct arena *arena, const struct thread *thread, size_t most)
{
    string_list names = {0};
    for (size_t i = 0; i < thread->frames.count && names.count < most; i++) {
        const struct frame *frame = &thread->frames.items[i];
        const char *name = frame->handler ? NULL : signature_of_frame(arena, frame);
        if (name && !list_has(&names, name))
            vector_append(arena, &names, name);
    }
    return names;
}
