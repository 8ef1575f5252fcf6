/*
 * The files into which a binary's debug information has been moved. Each is checked against the
 * file that names it, by build id or by checksum, so one from another build is never used.
 */
#pragma once

#include "symbols/files/finder.h"

/* The separate debug file, by build id and by .gnu_debuglink, if it is on this machine. */
struct elf_file *debug_file_find(struct finder *finder, const struct elf_file *binary);

/* MiniDebugInfo: the symbols that are not exported, in an ELF file in .gnu_debugdata. */
struct elf_file *debug_file_embedded(const struct elf_file *binary);

/* The supplement that dwz has named in .gnu_debugaltlink or .debug_sup. */
struct elf_file *debug_file_supplement(struct finder *finder, const struct elf_file *file,
                                       struct error *error);
