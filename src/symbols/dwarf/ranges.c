#include "symbols/dwarf/ranges.h"

#include <dwarf.h>

struct range_reader {
    const struct dwarf_unit *unit;
    struct cursor list;
    uint64_t base;
    uint32_t owner;
    claim_list *claims;
};

static void claim(const struct range_reader *reader, uint64_t start, uint64_t end)
{
    claims_add(reader->claims, reader->unit->linked_file->elf->code,
               (struct address_range){start, end}, reader->owner);
}

static uint64_t read_address(struct range_reader *reader)
{
    return form_read_word(&reader->list, reader->unit->format.address_size);
}

static uint64_t read_indexed_address(struct range_reader *reader)
{
    struct dwarf_value index = {.form = DW_FORM_addrx, .number = cursor_uleb128(&reader->list)};
    uint64_t address = 0;
    reader->list.failed |= !unit_address(reader->unit, index, &address);
    return address;
}

/* Before DWARF 5: pairs of offsets, where a first of all ones makes the second the base. */
static void read_pairs(struct range_reader *reader)
{
    uint64_t all_ones = UINT64_MAX >> (64 - 8 * reader->unit->format.address_size);
    for (;;) {
        uint64_t start = read_address(reader), end = read_address(reader);
        if (reader->list.failed || (start == 0 && end == 0))
            return;
        if (start == all_ones)
            reader->base = end;
        else
            claim(reader, reader->base + start, reader->base + end);
    }
}

static void read_range_list(struct range_reader *reader)
{
    struct cursor *list = &reader->list;
    for (uint8_t kind; (kind = cursor_u8(list)) != DW_RLE_end_of_list;) {
        uint64_t start;
        switch (kind) {
        case DW_RLE_base_address:
            reader->base = read_address(reader);
            break;
        case DW_RLE_base_addressx:
            reader->base = read_indexed_address(reader);
            break;
        case DW_RLE_offset_pair:
            start = reader->base + cursor_uleb128(list);
            claim(reader, start, reader->base + cursor_uleb128(list));
            break;
        case DW_RLE_start_end:
            start = read_address(reader);
            claim(reader, start, read_address(reader));
            break;
        case DW_RLE_startx_endx:
            start = read_indexed_address(reader);
            claim(reader, start, read_indexed_address(reader));
            break;
        case DW_RLE_start_length:
        case DW_RLE_startx_length:
            start =
                kind == DW_RLE_start_length ? read_address(reader) : read_indexed_address(reader);
            claim(reader, start, start + cursor_uleb128(list));
            break;
        default:
            list->failed = true;
        }
    }
}

static void read_list(struct range_reader *reader, struct dwarf_value value)
{
    const struct dwarf_unit *unit = reader->unit;
    bool is_old = unit->format.version < 5;
    struct dwarf_file *file = is_old ? unit->linked_file : unit->file;
    enum section_name section = is_old ? SECTION_RANGES : SECTION_RANGE_LISTS;

    uint64_t offset = value.number;
    if (value.form == DW_FORM_rnglistx &&
        !unit_table_item(file, section, unit->bases.ranges, offset, unit->format.offset_size,
                         &offset))
        return;
    if (value.form == DW_FORM_rnglistx || is_old)
        offset += unit->bases.ranges;

    reader->list = section_cursor(&file->sections[section], offset);
    if (is_old)
        read_pairs(reader);
    else
        read_range_list(reader);
    if (reader->list.failed)
        dwarf_file_damaged(file, section, offset);
}

void ranges_claim(const struct dwarf_unit *unit, const struct dwarf_entry *entry, uint32_t owner,
                  claim_list *claims)
{
    struct range_reader reader = {
        .unit = unit, .base = unit->base_address, .owner = owner, .claims = claims};
    uint64_t start, end;
    if (entry_has(entry, ATTRIBUTE_RANGES)) {
        read_list(&reader, entry_value(entry, ATTRIBUTE_RANGES));
    } else if (unit_address(unit, entry_value(entry, ATTRIBUTE_LOW_PC), &start)) {
        struct dwarf_value high = entry_value(entry, ATTRIBUTE_HIGH_PC);
        claim(&reader, start, unit_address(unit, high, &end) ? end : start + high.number);
    }
}
