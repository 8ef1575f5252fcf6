/* One level of the inlining at an address, as the DWARF has it. What is unknown is NULL or 0. */
#pragma once

#include <stdint.h>

enum { SOURCE_FRAMES_MAX = 128 };

struct source_frame {
    const char *function; /* the linkage name if there is one, else the plain name */
    /*
     * Where `function` does not tell it: the true name of a Julia function, and the qualified name
     * of a C++ function that has no linkage.
     */
    const char *full_name;
    const char *file;
    uint32_t line;
    uint32_t discriminator;
    uint16_t language; /* a DW_LANG_ value */
};
