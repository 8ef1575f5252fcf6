/*
 * In a relocatable object, the addresses and offsets in the DWARF and the unwinding tables are
 * blanks for a linker to fill. This fills them in, for sections that lie where their headers say:
 * a JIT compiler writes there where it put each one.
 */
#pragma once

#include "symbols/elf/elf_file.h"

void relocate_sections(struct elf_file *file);
