/* The layout of structs by a file's DWARF, for runtimes that say nothing else of theirs. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include <elfutils/libdw.h>

struct member {
    uint64_t offset;
    uint64_t size;
};

/* See module_member(). */
bool member_find(Dwarf *dwarf, const char *type, const char *path, struct member *member);

#define for_each_child(child, parent)                                                              \
    for (int done_ = dwarf_child(parent, child); done_ == 0; done_ = dwarf_siblingof(child, child))
