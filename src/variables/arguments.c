/* The short arguments of native frames, as C would write them. */
#include "base/text.h"
#include "target/cxx_string.h"
#include "variables/location.h"
#include "variables/type.h"

#include <float.h>
#include <inttypes.h>
#include <stdio.h>

enum { LONGEST_TEXT = 200, LONGEST_PROLOGUE = 256, LIBSTDCXX_STRING_SIZE = 32 };

/* Bytes that are no text are a buffer's, which may not have been filled yet. */
static bool add_quoted(struct buffer *out, struct slice text)
{
    buffer_add_char(out, '"');
    while (text.size > 0) {
        static const char letters[] = {
            ['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r', ['"'] = '"', ['\\'] = '\\'};
        uint32_t character = utf8_take(&text);
        if (character < sizeof letters && letters[character])
            buffer_format(out, "\\%c", letters[character]);
        else if (character == UTF8_INVALID || character_is_control(character))
            return false;
        else
            utf8_add(out, character);
    }
    buffer_add_char(out, '"');
    return true;
}

static bool add_text_at(const struct viewpoint *view, uint64_t address, uint64_t length,
                        struct buffer *out)
{
    char text[LONGEST_TEXT];
    return length <= sizeof text && viewpoint_read(view, address, text, length) &&
           add_quoted(out, (struct slice){text, length});
}

static bool add_c_string(const struct viewpoint *view, uint64_t address, struct buffer *out)
{
    uint64_t length = 0;
    for (char c; length <= LONGEST_TEXT && viewpoint_read(view, address + length, &c, 1); length++)
        if (c == '\0')
            return add_text_at(view, address, length, out);
    return false;
}

/* The fewest digits that give the number back. */
static bool add_real(uint64_t bits, size_t size, struct buffer *out)
{
    union {
        uint64_t bits;
        float single;
        double twice;
    } number = {bits};
    if (size != sizeof number.single && size != sizeof number.twice)
        return false;
    bool is_single = size == sizeof number.single;
    double value = is_single ? (double)number.single : number.twice;
    char text[32];
    for (int digits = FLT_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if ((is_single ? (double)strtof(text, NULL) : strtod(text, NULL)) == value)
            break;
    }
    buffer_add(out, text);
    return true;
}

static bool is_plain_char(Dwarf_Die *type)
{
    return type_tag(type) == DW_TAG_base_type && string_equals(dwarf_diename(type), "char");
}

static bool add_number(Dwarf_Die *type, uint64_t value, size_t size, struct buffer *out)
{
    uint64_t encoding = die_number(type, DW_AT_encoding);
    if (encoding == DW_ATE_float)
        return add_real(value, size, out);
    if (encoding == DW_ATE_boolean && value <= 1)
        buffer_add(out, value ? "true" : "false");
    else if (is_plain_char(type) && char_is_printable((char)value) && !strchr("'\\", (char)value))
        buffer_format(out, "'%c'", (char)value);
    else if (encoding == DW_ATE_signed || encoding == DW_ATE_signed_char)
        buffer_format(out, "%" PRId64, sign_extend(value, size));
    else if (encoding == DW_ATE_unsigned || encoding == DW_ATE_unsigned_char ||
             encoding == DW_ATE_UTF)
        buffer_format(out, "%" PRIu64, value);
    return out->size > 0;
}

static bool add_enumerator(Dwarf_Die *type, uint64_t value, size_t size, struct buffer *out)
{
    Dwarf_Die item, underlying = type_of(type);
    for_each_child (&item, type) {
        if (dwarf_tag(&item) == DW_TAG_enumerator &&
            sign_extend(die_number(&item, DW_AT_const_value), size) == sign_extend(value, size)) {
            buffer_add(out, dwarf_diename(&item));
            return out->size > 0;
        }
    }
    return underlying.addr && add_number(&underlying, value, size, out);
}

static bool is_named(Dwarf_Die *type, const char *const *prefixes)
{
    return type_is_record(type) && slice_starts_with_any(slice_of(dwarf_diename(type)), prefixes);
}

static bool is_cxx_string(Dwarf_Die *type)
{
    return is_named(type, WORDS("basic_string<char,"));
}

/* clang only declares the class, so its size may not tell whose it is. */
static bool add_cxx_string(const struct viewpoint *view, Dwarf_Die *type, uint64_t object,
                           struct buffer *out)
{
    struct target *target = view->info->target;
    struct arena *arena = &view->info->arena;
    if (view->activation->may_have_moved)
        return false;
    uint64_t size = type_size(type);
    const char *text = target_libstdcxx_string(target, object, LONGEST_TEXT, arena);
    if (!text &&
        (size ? size != LIBSTDCXX_STRING_SIZE : target_module_named(target, "libc++.") != NULL))
        text = target_libcxx_string(target, object, LONGEST_TEXT, arena);
    return text && add_quoted(out, slice_of(text));
}

/* A pointer and a length, in either order. */
static bool add_string_view(const struct viewpoint *view, Dwarf_Die *variable, Dwarf_Die *type,
                            struct buffer *out)
{
    uint64_t words[2], offset;
    Dwarf_Die member;
    if (type_size(type) != sizeof words || !variable_read(view, variable, words, sizeof words))
        return false;
    for_each_child (&member, type) {
        Dwarf_Die member_type = type_of(&member);
        if (member_offset(&member, &offset) && type_is_pointer(&member_type))
            return add_text_at(view, words[offset != 0], words[offset == 0], out);
    }
    return false;
}

static bool is_scalar(Dwarf_Die *type)
{
    return (type_tag(type) == DW_TAG_base_type || type_tag(type) == DW_TAG_enumeration_type) &&
           type_size(type) > 0 && type_size(type) <= sizeof(uint64_t);
}

static bool add_scalar(Dwarf_Die *type, uint64_t value, struct buffer *out)
{
    if (type_tag(type) == DW_TAG_enumeration_type)
        return add_enumerator(type, value, type_size(type), out);
    return add_number(type, value, type_size(type), out);
}

/* An address says something only if it leads nowhere. */
static bool add_pointer(const struct viewpoint *view, Dwarf_Die *type, uint64_t address,
                        struct buffer *out)
{
    const struct target_mapping *mapping = target_mapping_at(view->info->target, address);
    if (!mapping) {
        buffer_format(out, "0x%" PRIx64, address);
        return true;
    }
    Dwarf_Die pointee = type_of(type);
    uint64_t value = 0;
    if (is_cxx_string(&pointee) && type_is_reference(type))
        return add_cxx_string(view, &pointee, address, out);
    if (type_is_reference(type))
        return is_scalar(&pointee) && viewpoint_read(view, address, &value, type_size(&pointee)) &&
               add_scalar(&pointee, value, out);
    return is_plain_char(&pointee) && add_c_string(view, address, out);
}

static bool add_value(const struct viewpoint *view, Dwarf_Die *variable, struct buffer *out)
{
    Dwarf_Die type = type_of(variable);
    uint64_t value = 0;
    if (is_scalar(&type))
        return variable_read(view, variable, &value, type_size(&type)) &&
               add_scalar(&type, value, out);
    if (type_is_pointer(&type))
        return variable_read(view, variable, &value, sizeof value) &&
               add_pointer(view, &type, value, out);
    if (is_cxx_string(&type))
        return variable_address(view, variable, &value) && add_cxx_string(view, &type, value, out);
    return is_named(&type, WORDS("basic_string_view<char,", "&str")) &&
           add_string_view(view, variable, &type, out);
}

/* Unoptimised code says that an argument is in its frame before it has been put there. */
static bool is_in_prologue(const struct viewpoint *view)
{
    uint64_t entry = scope_entry(view->scope);
    if (!view->activation->interrupted || view->activation->address - entry > LONGEST_PROLOGUE)
        return false;
    AUTO_FREE Dwarf_Addr *bodies = NULL;
    return dwarf_entry_breakpoints(view->scope->blocks.items, &bodies) <= 0 ||
           view->scope->address < bodies[0];
}

static Dwarf_Off declaration_of(const void *parameter)
{
    Dwarf_Die die = *(const Dwarf_Die *)parameter, origin;
    return dwarf_dieoffset(die_reference(&die, DW_AT_abstract_origin, &origin) ? &origin : &die);
}

/* An inlined call lists its parameters in any order. */
static int compare_declarations(const void *left, const void *right)
{
    return COMPARE(declaration_of(left), declaration_of(right));
}

static void add_arguments(const struct viewpoint *view, Dwarf_Die *function, struct arena *arena,
                          struct frame *frame)
{
    AUTO_VECTOR die_list parameters = {0};
    Dwarf_Die child;
    for_each_child (&child, function)
        if (dwarf_tag(&child) == DW_TAG_formal_parameter && dwarf_diename(&child))
            vector_append(NULL, &parameters, child);
    vector_sort(&parameters, compare_declarations);

    vector_for_each (parameter, &parameters) {
        AUTO_BUFFER struct buffer value = {0};
        struct slice name = slice_of(dwarf_diename(parameter));
        slice_skip(&name, "__pyx_v_"); /* Cython's prefix for the user's variables */
        if (slice_starts_with(name, "__pyx_") ||
            (variable_has_fixed_home(parameter) && is_in_prologue(view)))
            continue;
        if (add_value(view, parameter, &value))
            pairs_set(arena, &frame->arguments, name, buffer_slice(&value));
    }
}

/* `frame` is the activation's own. Those of the calls that were inlined into it come before. */
static void add_to_levels(const struct viewpoint *view, struct arena *arena, struct frame *frame,
                          const struct frame *first)
{
    vector_for_each (block, &view->scope->blocks) {
        if (dwarf_tag(block) == DW_TAG_lexical_block)
            continue;
        if (block != view->scope->blocks.items && (frame == first || !(--frame)->inlined))
            return;
        if (frame->role == ROLE_USER && !frame->handler)
            add_arguments(view, block, arena, frame);
    }
}

void variables_add_arguments(struct debug_info *info, const activation_list *activations,
                             struct report *report, struct thread *thread)
{
    size_t next = 0, end = thread->frames.count;
    for (size_t i = 0; i < end; i++) {
        struct frame *frame = &thread->frames.items[i];
        /* Past a folded recursion, an address no longer says which activation a frame is. */
        if (frame->recursion.times > 1)
            end = MIN(end, i + (size_t)frame->recursion.frames);
        if (frame->inlined || frame_is_managed(frame) || !frame->address.known || !frame->module)
            continue;
        while (next < activations->count &&
               registers_pc(&activations->items[next].registers) != frame->address.value)
            next++;
        if (next == activations->count)
            return;
        const struct activation *activation = &activations->items[next++];
        struct viewpoint view = {info, activation, scope_at(info, activation->address)};
        if (view.scope && frame->found_by != FOUND_BY_SCAN && !thread->stack_damaged)
            add_to_levels(&view, &report->arena, frame, thread->frames.items);
    }
}
