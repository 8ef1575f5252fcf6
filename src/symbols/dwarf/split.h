/*
 * With -gsplit-dwarf, the linked file keeps only a skeleton of each unit, with its addresses and
 * lines. The entries stay in a .dwo file beside the object file, or are gathered in a .dwp package
 * beside the program.
 */
#pragma once

#include "symbols/dwarf/unit.h"

struct split_unit {
    struct dwarf_unit unit;
    struct dwarf_file *own_file; /* its .dwo */
};

/* `program` is the path of the linked file. On failure, the skeleton's file has the problem. */
bool split_unit_open(struct split_unit *split, const struct dwarf_unit *skeleton,
                     const char *program);
void split_unit_close(struct split_unit *split);
