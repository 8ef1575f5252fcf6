/* The functions and variables that the DWARF of the user's modules has at an address. */
#pragma once

#include "variables/variables.h"

#include <dwarf.h>

typedef VECTOR(Dwarf_Die) die_list;

struct debug_info {
    struct target *target;
    struct map modules; /* the set of those whose DWARF is read */
    struct map units;   /* by Dwarf_CU, to struct unit */
    struct map scopes;  /* by address in the process */
    struct arena arena;
};

struct scope {
    const struct target_module *module;
    struct unit *unit;
    uint64_t address; /* in the module's file */
    die_list blocks;  /* the function, and then the blocks and inlined calls in it, inwards */
};

/* NULL outside the user's code, and where that has no DWARF. */
struct scope *scope_at(struct debug_info *info, uint64_t address);

/* Where the scope's function begins in the process. */
uint64_t scope_entry(struct scope *scope);

/* The variable of the scope's unit that has this symbol. */
bool scope_find_global(struct scope *scope, struct slice symbol, Dwarf_Die *variable);

/* A variable's or a parameter's name; NULL for any other entry. */
const char *variable_name(Dwarf_Die *die);

/* Whether a function is a standard library's, by its name. */
bool function_is_standard(struct arena *arena, Dwarf_Die *function);

/* These two look through abstract origins and specifications. */
bool die_reference(Dwarf_Die *die, unsigned attribute, Dwarf_Die *result);
const char *die_symbol(Dwarf_Die *die);

/* 0 if the entry lacks it. */
uint64_t die_number(Dwarf_Die *die, unsigned attribute);
