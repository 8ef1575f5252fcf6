#include "symbols/dwarf/function_names.h"

#include "names/language.h"
#include "names/names.h"

#include <dwarf.h>

enum { MOST_REFERENCES = 16, MOST_QUALIFIERS = 16 };

struct declaration {
    const char *name, *linkage_name;
    uint16_t tag;
    struct dwarf_reference place; /* of the entry that has the name */
};

void function_names_free(struct function_names *names)
{
    map_free(&names->written);
    map_free(&names->parents);
}

bool function_names_needs_nesting(const struct function_names *names,
                                  const struct dwarf_entry *entry)
{
    return entry->tag == DW_TAG_subprogram && !entry_has(entry, ATTRIBUTE_LINKAGE_NAME) &&
           entry_has(entry, ATTRIBUTE_NAME) &&
           language_of_dwarf(names->draft->language) == LANGUAGE_CXX;
}

bool function_names_nest(struct function_names *names, uint64_t offset, uint64_t parent)
{
    bool added;
    map_insert(&names->parents, offset, &added)->index = parent;
    return added;
}

static struct declaration find_declaration(struct dwarf_reference at)
{
    struct declaration found = {0};
    struct dwarf_entry entry;
    for (int i = 0; i < MOST_REFERENCES && reference_read(at, &entry); i++) {
        found.tag = entry.tag;
        if (!found.linkage_name)
            found.linkage_name = unit_string(at.unit, entry_value(&entry, ATTRIBUTE_LINKAGE_NAME));
        if (!found.name) {
            found.name = unit_string(at.unit, entry_value(&entry, ATTRIBUTE_NAME));
            found.place = at;
        }
        if ((found.name && found.linkage_name) ||
            !unit_reference(at.unit, entry_value(&entry, ATTRIBUTE_ORIGIN), &at))
            break;
    }
    return found;
}

/* Adds "outer::inner::" for what an entry lies in. */
static void write_qualifiers(struct function_names *names, const struct declaration *inner,
                             int depth)
{
    const struct map_entry *parent = map_find(&names->parents, inner->place.offset);
    if (inner->place.unit != names->unit || !parent || depth == MOST_QUALIFIERS)
        return;
    struct declaration outer =
        find_declaration((struct dwarf_reference){names->unit, parent->index});
    if (outer.linkage_name && outer.tag == DW_TAG_subprogram) {
        AUTO_ARENA struct arena scratch = {0};
        buffer_add(&names->draft->text, name_native(&scratch, slice_of(outer.linkage_name)));
        buffer_add(&names->draft->text, "::");
        return;
    }
    write_qualifiers(names, &outer, depth + 1);

    const char *unnamed = "{unnamed type}";
    if (outer.tag == DW_TAG_namespace)
        unnamed = "(anonymous namespace)";
    else if (slice_starts_with(slice_of(inner->name), "operator()"))
        unnamed = "{lambda}";
    buffer_format(&names->draft->text, "%s::", outer.name ?: unnamed);
}

static void write_full_name(struct function_names *names, const struct declaration *function)
{
    struct buffer *text = &names->draft->text;
    size_t start = text->size;
    if (names->draft->language == DW_LANG_Julia) {
        struct slice name = slice_of(function->name);
        slice_drop_suffix(&name, ";"); /* marks a function that was inlined */
        buffer_add_slice(text, name);
    } else if (!function->linkage_name) {
        write_qualifiers(names, function, 0);
        if (text->size > start)
            buffer_add(text, function->name);
    }
}

uint32_t function_names_write(struct function_names *names, struct dwarf_reference function)
{
    bool in_supplement = function.unit->file != names->unit->file, added;
    struct map_entry *known =
        map_insert(&names->written, function.offset << 1 | in_supplement, &added);
    if (!added)
        return (uint32_t)known->index;

    struct buffer *text = &names->draft->text;
    struct declaration declaration = find_declaration(function);
    known->index = text->size;
    buffer_add(text, declaration.linkage_name ?: declaration.name);
    buffer_add_char(text, '\0');
    write_full_name(names, &declaration);
    buffer_add_char(text, '\0');
    return (uint32_t)known->index;
}
