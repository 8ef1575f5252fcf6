/*
 * The ELF relocations that occur in debug information and CFI. Files are symbolized for more
 * processors than have a `struct cpu`.
 */
#pragma once

#include "base/macros.h"

struct relocation_kind {
    uint16_t elf_machine;
    uint16_t type;
    uint8_t size;
    bool relative;
};

/* NULL for any other, such as those of code. */
const struct relocation_kind *relocation_kind_find(unsigned elf_machine, uint64_t type);
