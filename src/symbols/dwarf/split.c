#include "symbols/dwarf/split.h"

#include "base/memory.h"

#include <dwarf.h>

/* In the index of DWARF 5. That of the GNU extension before it has other things in this column. */
enum { COLUMN_RANGE_LISTS = 8 };

/* Finds the row of a package's hash table that is for a unit; they count from 1. */
static uint32_t find_row(struct cursor *index, uint32_t slot_count, uint64_t id)
{
    struct cursor ids = cursor_split(index, (uint64_t)slot_count * sizeof(uint64_t));
    struct cursor rows = cursor_split(index, (uint64_t)slot_count * sizeof(uint32_t));
    uint64_t mask = slot_count - 1, slot = id & mask, stride = (id >> 32 & mask) | 1;
    for (uint32_t i = 0; i < slot_count; i++, slot = (slot + stride) & mask) {
        cursor_seek(&ids, slot * sizeof(uint64_t));
        cursor_seek(&rows, slot * sizeof(uint32_t));
        uint32_t row = cursor_u32(&rows);
        if (row == 0 || cursor_u64(&ids) == id)
            return row;
    }
    return 0;
}

static bool open_in_package(struct dwarf_unit *unit, struct dwarf_file *package, uint64_t id)
{
    struct cursor index = section_cursor(&package->sections[SECTION_PACKAGE_INDEX], 0);
    uint32_t version = cursor_u32(&index), column_count = cursor_u32(&index);
    cursor_take(&index, sizeof(uint32_t)); /* the number of units */
    uint32_t row = find_row(&index, cursor_u32(&index), id);
    if (row == 0)
        return false;

    uint64_t row_size = (uint64_t)column_count * sizeof(uint32_t), offset = 0;
    struct cursor columns = cursor_split(&index, row_size);
    cursor_take(&index, (row - 1) * row_size);
    struct unit_bases bases = {0};
    while (cursor_remaining(&columns) > 0) {
        uint32_t column = cursor_u32(&columns), start = cursor_u32(&index);
        if (column == DW_SECT_INFO)
            offset = start;
        else if (column == DW_SECT_ABBREV)
            bases.abbreviations = start;
        else if (column == DW_SECT_STR_OFFSETS)
            bases.string_offsets = start;
        else if (column == COLUMN_RANGE_LISTS && version == 5)
            bases.ranges = start;
    }
    if (index.failed || !unit_open_packaged(unit, package, offset, bases.abbreviations))
        return false;
    unit->bases = bases;
    return unit->split_id == id;
}

static struct dwarf_file *open_package(struct dwarf_file *file, const char *program)
{
    if (EXCHANGE(file->package_sought, true))
        return file->package;
    AUTO_FREE char *path = xasprintf("%s.dwp", program);
    AUTO_PLACES struct places places = {0};
    finder_suggest(file->finder, &places, path, file->elf);
    vector_for_each (place, &places.list)
        if (!file->package)
            file->package = dwarf_file_open_child(file, place_map(place, NULL));
    return file->package;
}

/* A unit with another id is from another build, and would give wrong names. */
static bool open_in_file(struct dwarf_unit *unit, struct dwarf_file *file, uint64_t id)
{
    for (uint64_t offset = 0; file && offset < file->sections[SECTION_INFO].size;
         offset = unit->extent.end)
        if (unit_open(unit, file, offset) && unit->split_id == id)
            return true;
    return false;
}

static bool open_own_file(struct split_unit *split, const struct dwarf_unit *skeleton)
{
    struct dwarf_file *file = skeleton->file;
    const struct dwarf_entry *root = &skeleton->root;
    const char *name = unit_string(skeleton, entry_value(root, ATTRIBUTE_SPLIT_NAME)) ?: "";
    const char *directory = unit_string(skeleton, entry_value(root, ATTRIBUTE_DIRECTORY));
    AUTO_FREE char *path =
        *name == '/' || !directory ? xstrdup(name) : xasprintf("%s/%s", directory, name);

    AUTO_PLACES struct places places = {0};
    finder_suggest(file->finder, &places, path, file->elf);
    vector_for_each (place, &places.list) {
        split->own_file = dwarf_file_open_child(file, place_map(place, NULL));
        if (open_in_file(&split->unit, split->own_file, skeleton->split_id))
            return true;
        split_unit_close(split);
    }
    return dwarf_file_complain(file, "its split DWARF, %s, is missing or from another build", path);
}

bool split_unit_open(struct split_unit *split, const struct dwarf_unit *skeleton,
                     const char *program)
{
    struct dwarf_unit *unit = &split->unit;
    struct dwarf_file *package = open_package(skeleton->file, program);
    if (!(package && open_in_package(unit, package, skeleton->split_id)) &&
        !open_own_file(split, skeleton))
        return false;

    unit->linked_file = skeleton->file;
    unit->base_address = skeleton->base_address;
    unit->bases.addresses = skeleton->bases.addresses;
    if (unit->format.version < 5) {
        unit->bases.ranges = entry_value(&skeleton->root, ATTRIBUTE_SPLIT_RANGES_BASE).number;
        return true;
    }
    /* A split unit names no bases: its tables begin right after their headers. */
    uint64_t length_size = unit->extent.start - unit->offset;
    unit->bases.string_offsets += length_size + 4;
    unit->bases.ranges += length_size + 8;
    return true;
}

void split_unit_close(struct split_unit *split)
{
    dwarf_file_close(TAKE(split->own_file));
}
