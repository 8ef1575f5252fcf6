/* .debug_aranges, which says what code each unit covers without .debug_info having to be read. */
#pragma once

#include "symbols/dwarf/catalog.h"
#include "symbols/dwarf/file.h"

/* Fills an empty catalog. The section is optional, and may list only some of the units. */
void unit_ranges_read(struct dwarf_file *file, struct catalog *catalog);
