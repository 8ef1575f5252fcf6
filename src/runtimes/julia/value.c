#include "runtimes/julia/value.h"

#include "base/buffer.h"

enum {
    NAME_LIMIT = 512,
    FIELD_LIMIT = 64,
    PARAMETER_LIMIT = 4,
    TAG_COLLECTOR_BITS = 0xf,
    SMALL_TAG_LIMIT = 64 << 4, /* the commonest types are tagged by their offset in a table */
};

static uint64_t type_address(const struct julia *julia, uint64_t value)
{
    uint64_t tag = target_u64(julia->target, value - JULIA_WORD) & ~(uint64_t)TAG_COLLECTOR_BITS;
    return tag < SMALL_TAG_LIMIT ? target_u64(julia->target, julia->layout.small_types + tag) : tag;
}

const char *symbol_text(const struct julia *julia, uint64_t symbol, struct arena *arena)
{
    uint64_t text = symbol + julia->layout.symbol_header.size;
    return symbol ? target_string(julia->target, text, NAME_LIMIT, arena) : NULL;
}

uint64_t simple_vector_item(const struct julia *julia, uint64_t vector, uint64_t index)
{
    return index < julia_word(julia, vector, 0) ? julia_word(julia, vector, index + 1) : 0;
}

uint64_t array_length(const struct julia *julia, uint64_t array)
{
    return julia_member(julia, array, julia->layout.array_length);
}

uint64_t array_item(const struct julia *julia, uint64_t array, uint64_t index, size_t item_size)
{
    if (index >= array_length(julia, array))
        return 0;
    return julia_member(julia, julia_word(julia, array, 0),
                        (struct member){index * item_size, item_size});
}

/*
 * Each field has two numbers after the layout's header: its size, over a bit that says whether it
 * is boxed, and its offset. Their width is given by two bits of the flags that follow `alignment`.
 */
static void read_fields(struct julia *julia, struct julia_type *type, uint64_t names)
{
    const typeof(julia->layout.type) *members = &julia->layout.type;
    uint64_t layout = julia_member(julia, type->address, members->layout);
    uint64_t types = julia_member(julia, type->address, members->field_types);
    uint64_t flags = layout + members->alignment.offset + members->alignment.size;
    struct member number = {members->layout_header.size,
                            1U << (target_u8(julia->target, flags) >> 1 & 3)};
    for (uint64_t i = 0; layout && i < FIELD_LIMIT; i++) {
        const char *name =
            symbol_text(julia, simple_vector_item(julia, names, i), &julia->now.arena);
        if (!name)
            break;
        uint64_t description = layout + 2 * i * number.size;
        uint64_t size = julia_member(julia, description, number);
        *vector_push(&julia->now.arena, &type->fields) = (struct julia_field){
            .name = name,
            .offset = (uint32_t)julia_member(julia, description + number.size, number),
            .size = (uint32_t)size >> 1,
            .boxed = size & 1,
            .type = simple_vector_item(julia, types, i),
        };
    }
}

static struct julia_type *read_type(struct julia *julia, uint64_t address)
{
    /* The type of a type is DataType, the only value that is its own type. */
    uint64_t kind = type_address(julia, address);
    if (!kind || type_address(julia, kind) != kind)
        return NULL;
    const struct julia_layout *layout = &julia->layout;
    uint64_t type_name = julia_member(julia, address, layout->type.name);
    struct julia_type *type = arena_new(&julia->now.arena, struct julia_type);
    type->address = address;
    type->name = symbol_text(julia, julia_member(julia, type_name, layout->type_name.name),
                             &julia->now.arena);
    if (!type->name)
        return NULL;
    read_fields(julia, type, julia_member(julia, type_name, layout->type_name.field_names));
    return type;
}

const struct julia_type *julia_type_at(struct julia *julia, uint64_t address)
{
    bool added;
    struct map_entry *entry = map_insert(&julia->now.types, address, &added);
    if (added)
        entry->pointer = read_type(julia, address);
    return entry->pointer;
}

const struct julia_type *value_type(struct julia *julia, uint64_t value)
{
    return value && value % JULIA_WORD == 0 ? julia_type_at(julia, type_address(julia, value))
                                            : NULL;
}

const char *julia_type_title(struct julia *julia, const struct julia_type *type)
{
    uint64_t parameters = julia_member(julia, type->address, julia->layout.type.parameters);
    AUTO_BUFFER struct buffer title = {0};
    buffer_add(&title, type->name);
    uint64_t count = 0, parameter;
    while (count < PARAMETER_LIMIT && (parameter = simple_vector_item(julia, parameters, count))) {
        const struct julia_type *named = julia_type_at(julia, parameter);
        buffer_format(&title, "%s%s", count++ ? ", " : "{", named ? named->name : "…");
    }
    buffer_add(&title, count ? "}" : "");
    return report_text(julia->report, buffer_slice(&title));
}

const struct julia_field *julia_type_field(const struct julia_type *type, const char *name)
{
    if (type)
        vector_for_each (field, &type->fields)
            if (string_equals(field->name, name))
                return field;
    return NULL;
}

bool value_is(struct julia *julia, uint64_t value, const char *type_name)
{
    const struct julia_type *type = value_type(julia, value);
    return type && string_equals(type->name, type_name);
}

uint64_t value_get(struct julia *julia, uint64_t value, const char *field)
{
    const struct julia_field *found = julia_type_field(value_type(julia, value), field);
    return found ? julia_member(julia, value, (struct member){found->offset, found->size}) : 0;
}
