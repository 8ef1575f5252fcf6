/*
 * What the functions of one unit are called. An entry with code seldom says so itself: it refers to
 * an abstract entry, which refers to a declaration, and either may lie in another unit or file.
 */
#pragma once

#include "symbols/dwarf/table.h"
#include "symbols/dwarf/unit.h"

struct function_names {
    const struct dwarf_unit *unit;
    struct table_draft *draft;
    struct map written; /* offsets in the text, by the entry that they were asked for by */
    struct map parents; /* the entry around each of those that function_names_nest() was told of */
};

void function_names_free(struct function_names *names);

/* GCC gives no linkage name to a function that is private to its file, or to a lambda. */
bool function_names_needs_nesting(const struct function_names *names,
                                  const struct dwarf_entry *entry);
/* Records that the entry at `offset` lies in that at `parent`. False if that was known. */
bool function_names_nest(struct function_names *names, uint64_t offset, uint64_t parent);

/* Adds the names of a function to the draft's text; see `names` in struct scope. */
uint32_t function_names_write(struct function_names *names, struct dwarf_reference function);
