#include "symbols/dwarf/unit_ranges.h"

#include "symbols/dwarf/form.h"

/* Reads the ranges of one unit, whose header began at `offset`. */
static bool read_set(struct dwarf_file *file, struct section_unit *set, uint64_t offset,
                     struct catalog *catalog, claim_list *claims)
{
    struct cursor *cursor = &set->bytes;
    uint16_t version = cursor_u16(cursor);
    uint64_t unit = form_read_word(cursor, set->offset_size);
    uint8_t address_size = cursor_u8(cursor), segment_size = cursor_u8(cursor);
    if (version != 2 || address_size == 0 || segment_size != 0 ||
        unit >= file->sections[SECTION_INFO].size)
        return false;
    uint64_t header_size = set->start - offset + cursor->position, pair_size = address_size * 2ULL;
    cursor_take(cursor, roundup(header_size, pair_size) - header_size);

    size_t claim_count = claims->count;
    while (cursor_remaining(cursor) > 0) {
        uint64_t start = form_read_word(cursor, address_size);
        uint64_t size = form_read_word(cursor, address_size);
        claims_add(claims, file->elf->code, (struct address_range){start, start + size},
                   (uint32_t)catalog->units.count);
    }
    if (claims->count > claim_count)
        vector_push(NULL, &catalog->units)->offset = unit;
    return !cursor->failed;
}

void unit_ranges_read(struct dwarf_file *file, struct catalog *catalog)
{
    struct section *section = &file->sections[SECTION_UNIT_RANGES];
    AUTO_VECTOR claim_list claims = {0};
    struct section_unit set;
    for (uint64_t offset = 0; offset < section_bytes(section).size; offset = set.end) {
        if (!section_read_unit(section, offset, &set) ||
            !read_set(file, &set, offset, catalog, &claims)) {
            dwarf_file_damaged(file, SECTION_UNIT_RANGES, offset);
            break;
        }
    }
    claims_flatten(&claims, FIRST_OWNER_WINS, &catalog->boundaries);
}
