/*
 * The header of a unit's line program: the constants of its state machine, and the source files
 * that the program and the unit's inlined calls refer to by number.
 */
#pragma once

#include "symbols/dwarf/table.h"
#include "symbols/dwarf/unit.h"

struct listed_path {
    struct dwarf_value name;
    uint64_t directory;
    uint32_t text; /* where the draft has its whole path, or NOTHING */
};
typedef VECTOR(struct listed_path) listed_paths;

struct line_header {
    const struct dwarf_unit *unit;
    struct dwarf_format format;
    uint64_t offset;
    struct cursor program;

    uint8_t instruction_size;
    int8_t line_base;
    uint8_t line_range, first_special_opcode;
    const uint8_t *operand_counts; /* of the standard opcodes, from 1 */
    listed_paths directories, files;
};

/* Whether or not it succeeds, the header can be asked for files, and must be freed. */
bool line_header_read(struct line_header *header, const struct dwarf_unit *unit);
void line_header_free(struct line_header *header);

/* The offset of a file's path in the draft's text, which gets it on first use; or NOTHING. */
uint32_t line_header_file(struct line_header *header, uint64_t number, struct table_draft *draft);
