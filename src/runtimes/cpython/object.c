#include "runtimes/cpython/object.h"

#include "base/cursor.h"
#include "base/text.h"

#define TYPE_OF_TYPES (UINT64_C(1) << 31)

enum {
    LONGEST_TYPE_NAME = 128,
    MOST_BASES = 32,
    LONGEST_STRING = 4096,
    LAST_CHARACTER = 0x10ffff,
    FIRST_ESCAPED_BYTE = 0xdc80,
    DIGIT_BITS = 30,
    MOST_DIGITS = 3,
};

/* PyASCIIObject.state, from its `kind` on. */
enum { STATE_WIDTH = 7, STATE_COMPACT = 1 << 3, STATE_ASCII = 1 << 4 };

static const struct cpython_type *read_type(struct cpython *python, uint64_t address)
{
    const struct cpython_offsets *at = &python->at;
    struct cpython_type *type = arena_new(&python->scratch, struct cpython_type);
    uint64_t metatype = cpython_word(python, address + at->object_type);
    if (!(cpython_word(python, metatype + at->type_flags) & TYPE_OF_TYPES))
        return type;
    type->address = address;
    type->flags = cpython_word(python, address + at->type_flags);
    for (uint64_t base = address; base && type->lineage.count < MOST_BASES;
         base = cpython_word(python, base + at->type_base))
        vector_append(&python->scratch, &type->lineage,
                      target_string(python->target, cpython_word(python, base + at->type_name),
                                    LONGEST_TYPE_NAME, &python->scratch));
    type->name = type->lineage.count ? type->lineage.items[0] : NULL;
    return type;
}

const struct cpython_type *cpython_type_at(struct cpython *python, uint64_t address)
{
    struct map_entry *entry = map_insert(&python->types, address, NULL);
    if (!entry->pointer)
        entry->pointer = (void *)read_type(python, address);
    return entry->pointer;
}

const struct cpython_type *cpython_type_of(struct cpython *python, uint64_t object)
{
    return cpython_type_at(python,
                           object ? cpython_word(python, object + python->at.object_type) : 0);
}

bool cpython_derives_from(struct cpython *python, uint64_t object, const char *type_name)
{
    return string_list_contains(&cpython_type_of(python, object)->lineage, type_name);
}

uint64_t cpython_unbind(struct cpython *python, uint64_t object)
{
    bool bound = string_is_any(cpython_type_of(python, object)->name, "method", "builtin_method",
                               "builtin_function_or_method");
    return bound ? cpython_body(python, object, 1) : object;
}

const char *cpython_function_name(struct cpython *python, uint64_t function)
{
    uint64_t code = cpython_word(python, function + python->at.function_code);
    return cpython_name(python, cpython_word(python, code + python->at.code_name));
}

static bool has_flag(struct cpython *python, uint64_t object, uint64_t flag)
{
    return cpython_type_of(python, object)->flags & flag;
}

/* ob_size, or a string's length: the first word after the header. */
static uint64_t size_of(struct cpython *python, uint64_t object)
{
    return cpython_word(python, object + python->at.object_body);
}

static uint64_t string_data(struct cpython *python, uint64_t object, unsigned state)
{
    if (!(state & STATE_COMPACT))
        return cpython_word(python, object + python->at.string_compact_data);
    return object +
           (state & STATE_ASCII ? python->at.string_ascii_data : python->at.string_compact_data);
}

static struct slice read_string(struct cpython *python, uint64_t object)
{
    const struct cpython_offsets *at = &python->at;
    uint64_t length = size_of(python, object);
    unsigned state = target_u32(python->target, object + at->string_state) >> at->string_kind_bit;
    unsigned width = state & STATE_WIDTH;
    uint32_t units[LONGEST_STRING];
    if (length > LONGEST_STRING || (width != 1 && width != 2 && width != 4) ||
        !target_read(python->target, string_data(python, object, state), units, length * width))
        return (struct slice){0};

    AUTO_BUFFER struct buffer text = {0};
    for (struct cursor rest = cursor_over(units, length * width); cursor_remaining(&rest);) {
        uint32_t character = (uint32_t)cursor_unsigned(&rest, width);
        if (character > LAST_CHARACTER)
            return (struct slice){0};
        if (character - FIRST_ESCAPED_BYTE < 0x80)
            buffer_add_char(&text, (char)character);
        else
            utf8_add(&text, character);
    }
    return (struct slice){arena_slice(&python->scratch, buffer_slice(&text)), text.size};
}

struct slice cpython_string(struct cpython *python, uint64_t object)
{
    struct map_entry *entry = map_insert(&python->strings, object, NULL);
    if (!entry->pointer) {
        struct slice *text = entry->pointer = arena_new(&python->scratch, struct slice);
        if (has_flag(python, object, CPYTHON_STR))
            *text = read_string(python, object);
    }
    return *(struct slice *)entry->pointer;
}

struct cpython_array cpython_bytes(struct cpython *python, uint64_t object)
{
    if (!has_flag(python, object, CPYTHON_BYTES))
        return (struct cpython_array){0};
    return (struct cpython_array){object + python->at.bytes_data, size_of(python, object)};
}

struct cpython_array cpython_items(struct cpython *python, uint64_t object)
{
    if (has_flag(python, object, CPYTHON_TUPLE))
        return (struct cpython_array){object + python->at.tuple_items, size_of(python, object)};
    if (has_flag(python, object, CPYTHON_LIST))
        return (struct cpython_array){cpython_word(python, object + python->at.list_items),
                                      size_of(python, object)};
    return (struct cpython_array){0};
}

uint64_t cpython_item(struct cpython *python, struct cpython_array items, uint64_t index)
{
    return index < items.count ? cpython_word(python, items.address + index * sizeof(uint64_t)) : 0;
}

bool cpython_integer(struct cpython *python, uint64_t object, uint64_t *magnitude, bool *negative)
{
    if (!has_flag(python, object, CPYTHON_INT))
        return false;
    /* A signed count of digits, or from 3.12 the count above three bits of sign and flags. */
    uint64_t size = size_of(python, object);
    *negative = python->minor >= 12 ? (size & 3) == 2 : (int64_t)size < 0;
    uint64_t count = python->minor >= 12 ? size >> 3 : *negative ? -size : size;
    uint32_t digits[MOST_DIGITS];
    if (count > MOST_DIGITS ||
        !target_read(python->target, object + python->at.object_body + sizeof size, digits,
                     count * sizeof *digits))
        return false;

    for (*magnitude = 0; count > 0; count--) {
        if (*magnitude >> (64 - DIGIT_BITS))
            return false;
        *magnitude = *magnitude << DIGIT_BITS | digits[count - 1];
    }
    return true;
}
