/* An entry of an ELF symbol table. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct symbol {
    const char *name; /* raw, and so perhaps mangled */
    uint64_t address; /* in the file; see module.h */
    uint64_t size;    /* 0 where the table does not say */
    bool is_function;
};
