/*
 * A unit of .debug_info: the tree of entries for one source file. Its header and its root entry
 * give what is needed to turn the values of the others into strings, addresses and references.
 */
#pragma once

#include "symbols/dwarf/entry.h"
#include "symbols/dwarf/file.h"

/* Where a unit's share of each section begins. */
struct unit_bases {
    uint64_t abbreviations, string_offsets, addresses, ranges;
};

struct dwarf_unit {
    struct dwarf_file *file;
    /* The file that the linker saw, which has the addresses: for a split unit, another one. */
    struct dwarf_file *linked_file;
    uint64_t offset;
    struct section_unit extent; /* with its cursor at the root entry */
    struct dwarf_format format;
    const struct abbreviations *abbreviations;

    struct dwarf_entry root;
    struct unit_bases bases;
    uint64_t base_address;
    uint64_t split_id;
};

/* An entry, by its offset in .debug_info. */
struct dwarf_reference {
    const struct dwarf_unit *unit;
    uint64_t offset;
};

/*
 * Reads a unit's header and root. The unit is good until the next is opened in that file. Even on
 * failure `extent.end` is where the next one begins, or UINT64_MAX if that cannot be known.
 */
bool unit_open(struct dwarf_unit *unit, struct dwarf_file *file, uint64_t offset);
/* The same for a unit in a package of split DWARF, whose index says where its abbreviations are. */
bool unit_open_packaged(struct dwarf_unit *unit, struct dwarf_file *file, uint64_t offset,
                        uint64_t abbreviations_base);

/* These fail, or give NULL, where the value is absent or damaged. */
const char *unit_string(const struct dwarf_unit *unit, struct dwarf_value value);
bool unit_address(const struct dwarf_unit *unit, struct dwarf_value value, uint64_t *address);
bool unit_reference(const struct dwarf_unit *unit, struct dwarf_value value,
                    struct dwarf_reference *reference);

bool reference_read(struct dwarf_reference reference, struct dwarf_entry *entry);

/* Item `index` of a table of words that begins at `base` in a section. */
bool unit_table_item(struct dwarf_file *file, enum section_name section, uint64_t base,
                     uint64_t index, size_t size, uint64_t *item);
