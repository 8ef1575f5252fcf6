#include "group/spelling.h"

#include "names/labels.h"

#include <inttypes.h>

void spell_without_numbers(struct buffer *out, struct slice text)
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
static const char *spell_address(struct arena *arena, const struct frame *frame)
{
    AUTO_BUFFER struct buffer name = {0};
    spell_without_numbers(&name, slice_before(slice_of(path_basename(frame->module)), ".so"));
    /* Address randomisation keeps an address's place within its page. */
    uint64_t offset =
        frame->module_offset.known ? frame->module_offset.value : frame->address.value % (4 * KIB);
    buffer_format(&name, "+%" PRIx64, offset);
    return arena_slice(arena, buffer_slice(&name));
}

static const char *spell_function(struct arena *arena, const char *function)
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
    spell_without_numbers(&name, buffer_slice(&plain));
    return arena_slice(arena, buffer_slice(&name));
}

const char *spell_frame(struct arena *arena, const struct frame *frame)
{
    return frame->function ? spell_function(arena, frame->function) : spell_address(arena, frame);
}

/* A script's functions are not named after their module, as Java's are, and all have a main. */
static const char *home_of(const struct frame *frame)
{
    if (frame_is_managed(frame))
        return string_contains(frame->function, ".") ? NULL : frame->file;
    return string_is_any(frame->function, "main", "main.main", "MAIN__") ? frame->module : NULL;
}

const char *spell_frame_in_full(struct arena *arena, const struct frame *frame)
{
    const char *home = path_basename(home_of(frame));
    /* A temporary file has another name in each run. */
    if (!home || string_starts_with_any(home, "tmp", "<"))
        return spell_frame(arena, frame);
    AUTO_BUFFER struct buffer plain = {0};
    spell_without_numbers(&plain, slice_of(home));
    return arena_format(arena, "%s (%s)", spell_frame(arena, frame), buffer_string(&plain));
}
