#include "variables/type.h"

#include <inttypes.h>
#include <limits.h>

enum { DEEPEST_MEMBER = 24 };

Dwarf_Die type_of(Dwarf_Die *die)
{
    Dwarf_Die type;
    if (!die->addr || !die_reference(die, DW_AT_type, &type) || dwarf_peel_type(&type, &type) != 0)
        return (Dwarf_Die){0};
    return type;
}

int type_tag(Dwarf_Die *type)
{
    return type->addr ? dwarf_tag(type) : 0;
}

uint64_t type_size(Dwarf_Die *type)
{
    Dwarf_Word size;
    return type->addr && dwarf_aggregate_size(type, &size) == 0 ? size : 0;
}

bool type_is_reference(Dwarf_Die *type)
{
    return type_tag(type) == DW_TAG_reference_type ||
           type_tag(type) == DW_TAG_rvalue_reference_type;
}

bool type_is_pointer(Dwarf_Die *type)
{
    return type_tag(type) == DW_TAG_pointer_type || type_is_reference(type);
}

bool type_is_record(Dwarf_Die *type)
{
    return type_tag(type) == DW_TAG_structure_type || type_tag(type) == DW_TAG_class_type;
}

bool member_offset(Dwarf_Die *member, uint64_t *offset)
{
    Dwarf_Attribute attribute;
    int tag = dwarf_tag(member);
    return (tag == DW_TAG_member || tag == DW_TAG_inheritance) &&
           !dwarf_hasattr(member, DW_AT_bit_size) &&
           dwarf_formudata(dwarf_attr(member, DW_AT_data_member_location, &attribute), offset) == 0;
}

int64_t sign_extend(uint64_t value, size_t size)
{
    unsigned unused = (unsigned)(sizeof value - size) * CHAR_BIT;
    return (int64_t)(value << unused) >> unused;
}

/* An empty base class shares its offset with what follows it. */
static bool has_data(Dwarf_Die *record, unsigned depth)
{
    Dwarf_Die member;
    uint64_t offset;
    for_each_child (&member, record) {
        Dwarf_Die type = type_of(&member);
        if (member_offset(&member, &offset) &&
            (!type_is_record(&type) || (depth < DEEPEST_MEMBER && has_data(&type, depth + 1))))
            return true;
    }
    return dwarf_hasattr(record, DW_AT_declaration);
}

static bool select_member(struct selection *selection, const char **name)
{
    Dwarf_Die member;
    uint64_t start;
    for_each_child (&member, &selection->type) {
        if (!member_offset(&member, &start) || start > selection->offset)
            continue;
        Dwarf_Die type = type_of(&member);
        uint64_t size = type_size(&type);
        bool is_flexible = size == 0 && type_tag(&type) == DW_TAG_array_type;
        if ((selection->offset - start >= size && !is_flexible) ||
            (size == 1 && type_is_record(&type) && !has_data(&type, 0)))
            continue;
        *name = dwarf_diename(&member);
        selection->type = type;
        selection->offset -= start;
        return true;
    }
    return false;
}

static bool has_one_dimension(Dwarf_Die *array)
{
    Dwarf_Die range;
    return dwarf_child(array, &range) != 0 || dwarf_siblingof(&range, &range) != 0;
}

static bool select_element(struct selection *selection, struct buffer *way)
{
    Dwarf_Die element = type_of(&selection->type);
    uint64_t size = type_size(&element);
    if (size == 0)
        return false;
    if (EXCHANGE(selection->indexed, false) || !has_one_dimension(&selection->type))
        buffer_add(way, "[…]");
    else
        buffer_format(way, "[%" PRIu64 "]", selection->offset / size);
    selection->type = element;
    selection->offset %= size;
    return true;
}

static bool is_reserved(const char *name)
{
    return string_starts_with_any(name, "__", "_M_", "_vptr");
}

void type_select(struct selection *selection, struct buffer *way)
{
    size_t shown = SIZE_MAX;
    bool found = true;
    for (unsigned depth = 0; found && depth < DEEPEST_MEMBER; depth++) {
        const char *name = NULL;
        if (type_tag(&selection->type) == DW_TAG_array_type)
            found = select_element(selection, way);
        else if (type_is_record(&selection->type))
            found = select_member(selection, &name);
        else
            break;
        if (is_reserved(name))
            shown = MIN(shown, way->size);
        if (name)
            buffer_format(way, ".%s", name);
    }
    buffer_truncate(way, shown);
    if (!found || selection->offset != 0)
        selection->type = (Dwarf_Die){0};
}
