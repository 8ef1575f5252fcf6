/* The DWARF expressions with which CFI says where a frame's caller keeps its registers. */
#pragma once

#include "target/target.h"

/* The number that an expression leaves on its stack. `cfa` is the frame's canonical address. */
bool expression_evaluate(struct target *target, const Dwarf_Op *operations, size_t count,
                         const struct registers *registers, uint64_t cfa, uint64_t *result);

/* The value at the location that an expression describes: in memory, in a register, or computed. */
bool expression_read(struct target *target, const Dwarf_Op *operations, size_t count,
                     const struct registers *registers, uint64_t cfa, uint64_t *value);
