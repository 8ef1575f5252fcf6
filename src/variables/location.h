/* Where a variable is, and what it holds, by its DWARF location. */
#pragma once

#include "variables/scope.h"

struct viewpoint {
    struct debug_info *info;
    const struct activation *activation;
    struct scope *scope; /* of any instruction of the activation's function */
    unsigned depth;      /* of callers, whose call sites give the values at a function's entry */
};

/* Reads memory as it was when the activation was seen, or fails. */
bool viewpoint_read(const struct viewpoint *view, uint64_t address, void *buffer, size_t size);

/* Both fail for a value that was optimised away, or that lies in a register which is not known. */
bool variable_read(const struct viewpoint *view, Dwarf_Die *variable, void *buffer, size_t size);
bool variable_address(const struct viewpoint *view, Dwarf_Die *variable, uint64_t *address);

/* The register that holds all of a variable at the scope's instruction, or NO_REGISTER. */
int variable_register(const struct scope *scope, Dwarf_Die *variable);

/* Whether its one location is said to hold all through its function, as without optimisation. */
bool variable_has_fixed_home(Dwarf_Die *variable);
