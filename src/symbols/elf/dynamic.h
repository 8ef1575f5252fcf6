/*
 * The exported symbols of a file that has no section headers, found as the loader finds them. A
 * library that was replaced on disk is such a file: all that is left of it is a process's memory.
 */
#pragma once

#include "symbols/elf/elf_file.h"

/* Gives the entries, or NULL, and their names. */
Elf_Data *dynamic_symbols(const struct elf_file *file, struct slice *names);
