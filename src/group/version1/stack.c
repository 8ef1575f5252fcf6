#include "group/version1/stack.h"

#include "group/version1/names.h"

#include <inttypes.h>

static bool can_be_blamed(const struct frame *frame)
{
    return !frame->handler && (frame->function || frame->module) && v1_role(frame) != V1_SYSTEM &&
           !v1_is_machinery(frame) && (v1_is_managed(frame) || !v1_is_library_code(frame));
}

const struct frame *v1_user_frame(const struct thread *thread)
{
    vector_for_each (frame, &thread->frames)
        if (can_be_blamed(frame) && v1_role(frame) == V1_USER && !v1_is_library_code(frame))
            return frame;
    return NULL;
}

static const struct frame *blamed_frame(const struct report *report, const struct thread *thread,
                                        const struct frame *user)
{
    if (report_is_snapshot(report)) {
        if (user)
            return user;
        vector_for_each (frame, &thread->frames)
            if (v1_is_managed(frame))
                return frame;
    }
    vector_for_each (frame, &thread->frames)
        if (can_be_blamed(frame))
            return frame;
    return NULL;
}

static bool is_called_by(const struct frame *inside, const struct frame *user)
{
    enum { DEEPEST_CALL = 4 };
    size_t depth = 0;
    for (const struct frame *frame = inside; frame <= user; frame++) {
        depth += frame < user && !frame->inlined;
        if (v1_is_managed(frame) || frame->trampoline || depth > DEEPEST_CALL)
            return false;
    }
    return true;
}

const struct frame *v1_title_frame(const struct report *report, const struct thread *thread)
{
    const struct frame *user = v1_user_frame(thread);
    const struct frame *blamed = blamed_frame(report, thread, user);
    const struct frame *frame = blamed ?: thread_top_frame(thread);
    if (!frame || !user)
        return frame;

    enum v1_role role = v1_role(frame);
    if (blamed && role == V1_RUNTIME && report_is_first_hand(report) && is_called_by(blamed, user))
        return user;
    bool obscure = role == V1_GLUE ||
                   (role == V1_RUNTIME && (!frame->function || frame->inlined)) ||
                   (frame->language == LANGUAGE_JULIA && v1_is_library_code(frame));
    return obscure && user > frame && user->function ? user : frame;
}

const struct frame *v1_steady_frame(const struct thread *thread)
{
    size_t steady = MIN((size_t)thread->samples.steady_frames, thread->frames.count);
    if (steady == 0)
        return NULL;
    struct thread outer = {
        .frames = {thread->frames.items + thread->frames.count - steady, steady}};
    return v1_user_frame(&outer);
}

static void add_without_templates(struct buffer *out, const char *function)
{
    size_t depth = 0;
    for (const char *c = function; *c; c++) {
        depth += *c == '<' && c > function && (depth > 0 || char_is_word(c[-1])) &&
                 !slice_ends_with(slice_between(function, c), "operator") && strchr(c, '>');
        if (depth == 0)
            buffer_add_char(out, *c);
        else if (*c == '>')
            depth--;
    }
}

void v1_add_without_numbers(struct buffer *out, struct slice text)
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

static bool name_is_generated(const char *name)
{
    return strpbrk(name, "$#{") ||
           string_contains_any(name, "Generated", "._omp_fn", "ByteBuddy", "block (");
}

static const char *spell_address(struct arena *arena, const struct frame *frame)
{
    AUTO_BUFFER struct buffer name = {0};
    v1_add_without_numbers(&name, slice_before(slice_of(path_basename(frame->module)), ".so"));
    uint64_t offset =
        frame->module_offset.known ? frame->module_offset.value : frame->address.value % (4 * KIB);
    buffer_format(&name, "+%" PRIx64, offset);
    return arena_slice(arena, buffer_slice(&name));
}

/* Version 1 knew Cython's functions by their names in C. */
static const char *released_name(struct arena *arena, const struct frame *frame)
{
    struct slice symbol = slice_of(frame->symbol);
    uint64_t length;
    if (slice_skip(&symbol, "_ZL") && slice_take_decimal(&symbol, &length))
        symbol = slice_head(symbol, length);
    if (!slice_starts_with(symbol, "__pyx_") || string_starts_with(frame->function, "__pyx_"))
        return frame->function;
    return arena_slice(arena, slice_before(symbol, "."));
}

static const char *spell_function(struct arena *arena, const char *function)
{
    if (string_starts_with(function, "IA__"))
        function += strlen("IA__");
    if (!strchr(function, '<') && !name_is_generated(function))
        return function;

    AUTO_BUFFER struct buffer plain = {0};
    AUTO_BUFFER struct buffer name = {0};
    add_without_templates(&plain, function);
    if (!name_is_generated(buffer_string(&plain)))
        return arena_slice(arena, buffer_slice(&plain));
    v1_add_without_numbers(&name, buffer_slice(&plain));
    return arena_slice(arena, buffer_slice(&name));
}

static bool is_passed_over(const struct frame *frame)
{
    return frame->trampoline || frame->found_by == FOUND_BY_SCAN || v1_is_machinery(frame);
}

static bool is_identifiable(const struct frame *frame, bool leading)
{
    return frame->function || (frame->module && frame->language != LANGUAGE_JIT) ||
           (frame->address.known && frame->language != LANGUAGE_JIT && leading);
}

static const char *system_caller(const struct frame *first, size_t count)
{
    if (count < 2 || first->function || first->module || !first[1].function ||
        v1_role(&first[1]) != V1_SYSTEM || is_passed_over(&first[1]))
        return NULL;
    return first[1].function;
}

string_list v1_names(struct arena *arena, const struct thread *thread, const struct frame *first,
                     size_t most)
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
        enum v1_role role = is_identifiable(frame, leading) ? v1_role(frame) : V1_SYSTEM;
        if (role == V1_SYSTEM || (role != V1_USER && !in_runtime) || is_passed_over(frame))
            continue;
        leading &= !frame->function && !frame->module;
        in_runtime &= role != V1_USER;
        const char *name = frame->function ? spell_function(arena, released_name(arena, frame))
                                           : spell_address(arena, frame);
        if (!string_list_contains(&names, name))
            vector_append(arena, &names, name);
    }
    return names;
}
