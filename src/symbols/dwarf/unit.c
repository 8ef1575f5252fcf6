#include "symbols/dwarf/unit.h"

#include <dwarf.h>

enum { OLDEST_VERSION = 2, NEWEST_VERSION = 5 };

static const struct abbreviations *load_abbreviations(const struct dwarf_unit *unit,
                                                      uint64_t offset)
{
    struct dwarf_file *file = unit->file;
    /* Units may share a table, but what it compiles to depends on the sizes of their forms. */
    struct dwarf_format format = unit->format;
    uint64_t key =
        offset << 16 | format.version << 8 | format.address_size << 4 | format.offset_size;
    struct map_entry *known = map_insert(&file->abbreviations, key, NULL);
    if (!known->pointer)
        known->pointer = (void *)abbreviations_read(
            &file->arena, section_cursor(&file->sections[SECTION_ABBREVIATIONS], offset), format);
    return known->pointer;
}

static bool read_header(struct dwarf_unit *unit)
{
    struct cursor *cursor = &unit->extent.bytes;
    struct dwarf_format *format = &unit->format;
    format->offset_size = unit->extent.offset_size;
    format->version = cursor_u16(cursor);

    uint64_t abbreviations;
    if (format->version < 5) {
        abbreviations = form_read_word(cursor, format->offset_size);
        format->address_size = cursor_u8(cursor);
    } else {
        uint8_t type = cursor_u8(cursor);
        format->address_size = cursor_u8(cursor);
        abbreviations = form_read_word(cursor, format->offset_size);
        if (type == DW_UT_skeleton || type == DW_UT_split_compile)
            unit->split_id = cursor_u64(cursor);
        else if (type == DW_UT_type || type == DW_UT_split_type)
            cursor_take(cursor, sizeof(uint64_t) + format->offset_size);
    }
    if (cursor->failed || format->version < OLDEST_VERSION || format->version > NEWEST_VERSION ||
        format->address_size == 0 || format->address_size > sizeof(uint64_t))
        return false;
    unit->abbreviations = load_abbreviations(unit, unit->bases.abbreviations + abbreviations);
    return true;
}

static bool read_root(struct dwarf_unit *unit)
{
    struct cursor cursor = unit->extent.bytes;
    const struct dwarf_entry *root = &unit->root;
    if (!entry_read(unit->abbreviations, &cursor, &unit->root))
        return false;
    unit->bases.string_offsets = entry_value(root, ATTRIBUTE_STRINGS_BASE).number;
    unit->bases.addresses = entry_value(root, ATTRIBUTE_ADDRESSES_BASE).number;
    unit->bases.ranges = entry_value(root, ATTRIBUTE_RANGES_BASE).number;
    if (entry_has(root, ATTRIBUTE_SPLIT_ID))
        unit->split_id = entry_value(root, ATTRIBUTE_SPLIT_ID).number;
    unit_address(unit, entry_value(root, ATTRIBUTE_LOW_PC), &unit->base_address);
    return true;
}

bool unit_open_packaged(struct dwarf_unit *unit, struct dwarf_file *file, uint64_t offset,
                        uint64_t abbreviations_base)
{
    *unit = (struct dwarf_unit){.file = file,
                                .linked_file = file,
                                .offset = offset,
                                .bases.abbreviations = abbreviations_base};
    if (!section_read_unit(&file->sections[SECTION_INFO], offset, &unit->extent))
        unit->extent.end = UINT64_MAX;
    else if (read_header(unit) && read_root(unit))
        return true;
    unit->abbreviations = NULL;
    return dwarf_file_damaged(file, SECTION_INFO, offset);
}

bool unit_open(struct dwarf_unit *unit, struct dwarf_file *file, uint64_t offset)
{
    return unit_open_packaged(unit, file, offset, 0);
}

bool unit_table_item(struct dwarf_file *file, enum section_name section, uint64_t base,
                     uint64_t index, size_t size, uint64_t *item)
{
    struct cursor table = section_cursor(&file->sections[section], base + index * size);
    *item = form_read_word(&table, size);
    return !table.failed || dwarf_file_damaged(file, section, base + index * size);
}

const char *unit_string(const struct dwarf_unit *unit, struct dwarf_value value)
{
    struct dwarf_file *file = unit->file;
    uint64_t offset = value.number;
    switch (value.form) {
    case DW_FORM_string:
        return value.text;
    case DW_FORM_line_strp:
        return dwarf_file_string(file, SECTION_LINE_STRINGS, offset);
    case DW_FORM_strp:
        return dwarf_file_string(file, SECTION_STRINGS, offset);
    case DW_FORM_strp_sup:
    case DW_FORM_GNU_strp_alt:
        file = dwarf_file_supplement(file);
        return file ? dwarf_file_string(file, SECTION_STRINGS, offset) : NULL;
    case DW_FORM_strx:
    case DW_FORM_strx1 ... DW_FORM_strx4:
    case DW_FORM_GNU_str_index:
        if (!unit_table_item(file, SECTION_STRING_OFFSETS, unit->bases.string_offsets, value.number,
                             unit->format.offset_size, &offset))
            return NULL;
        return dwarf_file_string(file, SECTION_STRINGS, offset);
    default:
        return NULL;
    }
}

bool unit_address(const struct dwarf_unit *unit, struct dwarf_value value, uint64_t *address)
{
    switch (value.form) {
    case DW_FORM_addr:
        *address = value.number;
        return true;
    case DW_FORM_addrx:
    case DW_FORM_addrx1 ... DW_FORM_addrx4:
    case DW_FORM_GNU_addr_index:
        return unit_table_item(unit->linked_file, SECTION_ADDRESSES, unit->bases.addresses,
                               value.number, unit->format.address_size, address);
    default:
        return false;
    }
}

static int compare_with_unit(const void *key, const void *item)
{
    uint64_t offset = *(const uint64_t *)key;
    const struct dwarf_unit *unit = *(struct dwarf_unit *const *)item;
    return offset < unit->offset ? -1 : offset >= unit->extent.end;
}

/*
 * Link-time optimization and dwz make references from one unit to another, and in any order. A file
 * that has one has many, so from the first on its .debug_info is kept whole.
 */
static const struct dwarf_unit *unit_around(struct dwarf_file *file, uint64_t offset)
{
    if (!file || offset >= section_bytes(&file->sections[SECTION_INFO]).size)
        return NULL;
    uint64_t next = file->known_units.count ? (*vector_last(&file->known_units))->extent.end : 0;
    while (next <= offset) {
        struct dwarf_unit *unit = arena_new(&file->arena, struct dwarf_unit);
        unit_open(unit, file, next);
        vector_append(&file->arena, &file->known_units, unit);
        next = unit->extent.end;
    }
    struct dwarf_unit **found = bsearch(&offset, file->known_units.items, file->known_units.count,
                                        sizeof(struct dwarf_unit *), compare_with_unit);
    return found && (*found)->abbreviations ? *found : NULL;
}

bool unit_reference(const struct dwarf_unit *unit, struct dwarf_value value,
                    struct dwarf_reference *reference)
{
    *reference = (struct dwarf_reference){unit, value.number};
    switch (value.form) {
    case DW_FORM_ref1 ... DW_FORM_ref_udata:
        reference->offset += unit->offset;
        return true;
    case DW_FORM_ref_addr:
        if (value.number < unit->offset || value.number >= unit->extent.end)
            reference->unit = unit_around(unit->file, value.number);
        return reference->unit || dwarf_file_damaged(unit->file, SECTION_INFO, value.number);
    case DW_FORM_ref_sup4:
    case DW_FORM_ref_sup8:
    case DW_FORM_GNU_ref_alt:
        reference->unit = unit_around(dwarf_file_supplement(unit->file), value.number);
        return reference->unit != NULL;
    default:
        return false;
    }
}

bool reference_read(struct dwarf_reference reference, struct dwarf_entry *entry)
{
    const struct dwarf_unit *unit = reference.unit;
    struct cursor cursor = unit->extent.bytes;
    cursor_seek(&cursor, reference.offset - unit->extent.start);
    return entry_read(unit->abbreviations, &cursor, entry) ||
           dwarf_file_damaged(unit->file, SECTION_INFO, reference.offset);
}
