/*
 * Julia's JIT compiler keeps each ELF object that it has made, with CFI and DWARF, in a registry
 * for its own backtraces. Handed to the target, such an object is unwound and named like a library.
 */
#pragma once

#include "target/target.h"

/* The address of the pointer to the registry, or 0 if the process does not have or name it. */
uint64_t jit_registry_find(const struct target *target);

/* Adds the object whose code holds `address` to the target. NULL if there is none. */
struct target_module *jit_object_add(struct target *target, uint64_t registry, uint64_t address);
