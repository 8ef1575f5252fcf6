#include "symbols/member.h"

#include "base/cstring.h"

#include <dwarf.h>

enum { ANONYMOUS_DEPTH_LIMIT = 8 };

static bool is_aggregate(Dwarf_Die *type)
{
    int tag = dwarf_tag(type);
    return (tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type) &&
           !dwarf_hasattr(type, DW_AT_declaration);
}

static bool find_type(Dwarf *dwarf, const char *name, Dwarf_Die *type)
{
    Dwarf_Die root, child;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &root, NULL) == 0;)
        for_each_child (&child, &root)
            if (string_equals(dwarf_diename(&child), name) && dwarf_peel_type(&child, type) == 0 &&
                is_aggregate(type))
                return true;
    return false;
}

/* Gives a member's type, without typedefs and qualifiers, and its offset; a union's have none. */
static bool read_member(Dwarf_Die *member, Dwarf_Die *type, Dwarf_Word *offset)
{
    Dwarf_Attribute attribute;
    *offset = 0;
    return dwarf_tag(member) == DW_TAG_member &&
           dwarf_formref_die(dwarf_attr(member, DW_AT_type, &attribute), type) &&
           dwarf_peel_type(type, type) == 0 &&
           (!dwarf_attr(member, DW_AT_data_member_location, &attribute) ||
            dwarf_formudata(&attribute, offset) == 0);
}

/* Moves `type` and `offset` on to the member of that name. */
static bool enter_member(Dwarf_Die *type, struct slice name, uint64_t *offset, int depth)
{
    Dwarf_Die member, inner;
    for_each_child (&member, type) {
        Dwarf_Word inner_offset;
        if (!read_member(&member, &inner, &inner_offset))
            continue;
        const char *member_name = dwarf_diename(&member);
        if (member_name ? slice_is(name, member_name)
                        : depth < ANONYMOUS_DEPTH_LIMIT &&
                              enter_member(&inner, name, &inner_offset, depth + 1)) {
            *type = inner;
            *offset += inner_offset;
            return true;
        }
    }
    return false;
}

bool member_find(Dwarf *dwarf, const char *type, const char *path, struct member *member)
{
    Dwarf_Die current;
    if (!find_type(dwarf, type, &current))
        return false;

    *member = (struct member){0};
    for (struct slice rest = slice_of(path), name; slice_take_field(&rest, '.', &name);)
        if (!enter_member(&current, name, &member->offset, 0))
            return false;
    Dwarf_Word size;
    if (dwarf_aggregate_size(&current, &size) == 0) /* a flexible array has none */
        member->size = size;
    return true;
}
