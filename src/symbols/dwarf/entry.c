#include "symbols/dwarf/entry.h"

#include <dwarf.h>

enum {
    UNWANTED = ATTRIBUTE_COUNT,
    AT_GNU_DISCRIMINATOR = 0x2136, /* missing from dwarf.h */
};

/* Passes over `skip` bytes, then reads one value. */
struct step {
    uint8_t skip;
    uint8_t attribute;
    uint16_t form;
    uint32_t constant; /* of a DW_FORM_implicit_const */
};

struct abbreviation {
    uint32_t code;
    uint32_t first_step, step_count;
    uint32_t present; /* as in struct dwarf_entry */
    int32_t size;     /* of all its values, or FORM_SIZE_VARIES */
    uint16_t tag;
    bool has_children;
    uint8_t skip; /* after the last step */
};

struct abbreviations {
    struct dwarf_format format;
    VECTOR(struct abbreviation) list; /* sorted by code */
    VECTOR(struct step) steps;
};

static bool is_wanted(uint64_t tag)
{
    switch (tag) {
    case DW_TAG_compile_unit:
    case DW_TAG_partial_unit:
    case DW_TAG_skeleton_unit:
    case DW_TAG_subprogram:
    case DW_TAG_inlined_subroutine:
    case DW_TAG_namespace:
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
        return true;
    default:
        return false;
    }
}

static uint8_t attribute_for(uint64_t name)
{
    static const struct {
        uint16_t name;
        uint8_t attribute;
    } wanted[] = {
        {DW_AT_name, ATTRIBUTE_NAME},
        {DW_AT_linkage_name, ATTRIBUTE_LINKAGE_NAME},
        {DW_AT_MIPS_linkage_name, ATTRIBUTE_LINKAGE_NAME},
        {DW_AT_abstract_origin, ATTRIBUTE_ORIGIN},
        {DW_AT_specification, ATTRIBUTE_ORIGIN},
        {DW_AT_low_pc, ATTRIBUTE_LOW_PC},
        {DW_AT_high_pc, ATTRIBUTE_HIGH_PC},
        {DW_AT_ranges, ATTRIBUTE_RANGES},
        {DW_AT_call_file, ATTRIBUTE_CALL_FILE},
        {DW_AT_call_line, ATTRIBUTE_CALL_LINE},
        {AT_GNU_DISCRIMINATOR, ATTRIBUTE_DISCRIMINATOR},
        {DW_AT_stmt_list, ATTRIBUTE_LINES},
        {DW_AT_comp_dir, ATTRIBUTE_DIRECTORY},
        {DW_AT_language, ATTRIBUTE_LANGUAGE},
        {DW_AT_str_offsets_base, ATTRIBUTE_STRINGS_BASE},
        {DW_AT_addr_base, ATTRIBUTE_ADDRESSES_BASE},
        {DW_AT_GNU_addr_base, ATTRIBUTE_ADDRESSES_BASE},
        {DW_AT_rnglists_base, ATTRIBUTE_RANGES_BASE},
        {DW_AT_GNU_ranges_base, ATTRIBUTE_SPLIT_RANGES_BASE},
        {DW_AT_dwo_name, ATTRIBUTE_SPLIT_NAME},
        {DW_AT_GNU_dwo_name, ATTRIBUTE_SPLIT_NAME},
        {DW_AT_GNU_dwo_id, ATTRIBUTE_SPLIT_ID},
    };
    array_for_each (entry, wanted)
        if (entry->name == name)
            return entry->attribute;
    return UNWANTED;
}

static void compile_steps(struct abbreviations *table, struct abbreviation *abbreviation,
                          struct cursor *cursor)
{
    bool wanted = is_wanted(abbreviation->tag);
    abbreviation->first_step = (uint32_t)table->steps.count;
    for (;;) {
        uint64_t name = cursor_uleb128(cursor), form = cursor_uleb128(cursor);
        if (name == 0 && form == 0)
            return;
        struct step step = {
            .attribute = wanted ? attribute_for(name) : UNWANTED,
            .form = (uint16_t)form,
            .constant = form == DW_FORM_implicit_const ? (uint32_t)cursor_sleb128(cursor) : 0,
        };
        int size = form_size(form, table->format);
        bool is_fixed = size != FORM_SIZE_VARIES && abbreviation->size != FORM_SIZE_VARIES &&
                        abbreviation->size < INT16_MAX;
        abbreviation->size = is_fixed ? abbreviation->size + size : FORM_SIZE_VARIES;
        if (step.attribute != UNWANTED)
            abbreviation->present |= UINT32_C(1) << step.attribute;
        if (step.attribute == UNWANTED && size != FORM_SIZE_VARIES &&
            abbreviation->skip + size <= UINT8_MAX) {
            abbreviation->skip += size;
            continue;
        }
        step.skip = EXCHANGE(abbreviation->skip, 0);
        vector_append(NULL, &table->steps, step);
        abbreviation->step_count++;
    }
}

static int compare_codes(const void *a, const void *b)
{
    return COMPARE(((const struct abbreviation *)a)->code, ((const struct abbreviation *)b)->code);
}

/* Frees `items`, and returns a copy in the arena. */
static void *move_to_arena(struct arena *arena, void *items, size_t count, size_t size)
{
    AUTO_FREE void *heap = items;
    return count ? memcpy(arena_array(arena, count, size), heap, count * size) : NULL;
}

const struct abbreviations *abbreviations_read(struct arena *arena, struct cursor table,
                                               struct dwarf_format format)
{
    struct abbreviations *read = arena_new(arena, struct abbreviations);
    read->format = format;
    bool sorted = true;
    for (uint64_t code; (code = cursor_uleb128(&table)) != 0;) {
        struct abbreviation abbreviation = {.code = (uint32_t)code};
        abbreviation.tag = (uint16_t)cursor_uleb128(&table);
        abbreviation.has_children = cursor_u8(&table) == DW_CHILDREN_yes;
        compile_steps(read, &abbreviation, &table);
        if (table.failed || abbreviation.tag == 0)
            break;
        vector_append(NULL, &read->list, abbreviation);
        sorted &= code == read->list.count;
    }
    if (!sorted)
        vector_sort(&read->list, compare_codes);
    read->list.items =
        move_to_arena(arena, read->list.items, read->list.count, sizeof *read->list.items);
    read->steps.items =
        move_to_arena(arena, read->steps.items, read->steps.count, sizeof *read->steps.items);
    return read;
}

static const struct abbreviation *find_abbreviation(const struct abbreviations *table,
                                                    uint64_t code)
{
    /* Compilers number them from 1, without gaps. */
    if (code - 1 < table->list.count && table->list.items[code - 1].code == code)
        return &table->list.items[code - 1];
    if (table->list.count == 0)
        return NULL;
    return bsearch(&(struct abbreviation){.code = (uint32_t)code}, table->list.items,
                   table->list.count, sizeof *table->list.items, compare_codes);
}

static void read_values(const struct abbreviations *table, const struct abbreviation *abbreviation,
                        struct cursor *cursor, struct dwarf_entry *entry)
{
    for (uint32_t i = 0; i < abbreviation->step_count; i++) {
        const struct step *step = &table->steps.items[abbreviation->first_step + i];
        cursor_take(cursor, step->skip);
        struct dwarf_value value = form_read(cursor, step->form, table->format);
        if (step->form == DW_FORM_implicit_const)
            value.number = step->constant;
        if (step->attribute != UNWANTED)
            entry->values[step->attribute] = value;
    }
    cursor_take(cursor, abbreviation->skip);
}

/* Gives NULL on failure. */
static inline const struct abbreviation *read_code(const struct abbreviations *table,
                                                   struct cursor *cursor, struct dwarf_entry *entry)
{
    static const struct abbreviation end_of_children;
    uint64_t code = cursor_uleb128(cursor);
    const struct abbreviation *found = code ? find_abbreviation(table, code) : &end_of_children;
    if (found) {
        entry->tag = found->tag;
        entry->has_children = found->has_children;
        entry->present = found->present;
    }
    return found;
}

bool entry_read(const struct abbreviations *table, struct cursor *cursor, struct dwarf_entry *entry)
{
    const struct abbreviation *abbreviation = read_code(table, cursor, entry);
    if (abbreviation)
        read_values(table, abbreviation, cursor, entry);
    return abbreviation && !cursor->failed;
}

bool entry_skim(const struct abbreviations *table, struct cursor *cursor, struct dwarf_entry *entry,
                uint64_t *position)
{
    for (;;) {
        *position = cursor->position;
        const struct abbreviation *abbreviation = read_code(table, cursor, entry);
        if (!abbreviation)
            return false;
        bool has_code = entry_has_code(entry) || entry->tag == DW_TAG_inlined_subroutine;
        if (has_code || abbreviation->size == FORM_SIZE_VARIES)
            read_values(table, abbreviation, cursor, entry);
        else
            cursor_take(cursor, (uint64_t)abbreviation->size);
        if (entry->tag == 0 || entry->has_children || entry->present || !cursor_remaining(cursor))
            return !cursor->failed;
    }
}
