/*
 * The DWARF sections of one ELF file: a module's own, its debug file's, a .dwo or .dwp file of
 * split DWARF, or the supplement into which dwz has moved what several files share.
 *
 * libdw expands every section when it opens a file, which for libjvm takes two seconds and half a
 * gigabyte. This reader, which knows only about code addresses, expands what it reads.
 */
#pragma once

#include "base/map.h"
#include "symbols/dwarf/section.h"
#include "symbols/files/finder.h"

enum section_name {
    SECTION_INFO,
    SECTION_ABBREVIATIONS,
    SECTION_LINES,
    SECTION_STRINGS,
    SECTION_LINE_STRINGS,
    SECTION_STRING_OFFSETS,
    SECTION_ADDRESSES,
    SECTION_RANGES,
    SECTION_RANGE_LISTS,
    SECTION_UNIT_RANGES,
    SECTION_PACKAGE_INDEX,
    SECTION_COUNT,
};

struct dwarf_file {
    struct elf_file *elf;
    struct finder *finder;
    struct dwarf_file *parent; /* the file that led to this one, which then owns `elf` */
    struct section sections[SECTION_COUNT];
    struct error problem; /* the first thing found damaged or missing, here or in a child */

    struct dwarf_file *supplement, *package;
    bool supplement_sought, package_sought;

    struct map abbreviations;                /* tables, by offset */
    VECTOR(struct dwarf_unit *) known_units; /* from the first on, as far as references have led */
    struct arena arena;
};

struct dwarf_file *dwarf_file_open(struct elf_file *elf, struct finder *finder);
/* Takes over `elf`, and gives NULL for NULL. */
struct dwarf_file *dwarf_file_open_child(struct dwarf_file *parent, struct elf_file *elf);
void dwarf_file_close(struct dwarf_file *file);
DEFINE_CLEANUP(struct dwarf_file *, dwarf_file_close)

/* NULL, and a problem on record, if it cannot be found. */
struct dwarf_file *dwarf_file_supplement(struct dwarf_file *file);

/* The string at `offset` in a section, or NULL. */
const char *dwarf_file_string(struct dwarf_file *file, enum section_name section, uint64_t offset);

/* Both record a problem unless there is one already, and return false. */
PRINTF_LIKE(2) bool dwarf_file_complain(struct dwarf_file *file, const char *format, ...);
bool dwarf_file_damaged(struct dwarf_file *file, enum section_name section, uint64_t offset);

/* The first problem, or NULL. */
const char *dwarf_file_problem(struct dwarf_file *file);
