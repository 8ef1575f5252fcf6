/* DWARF expressions: where a frame's caller keeps its registers, and where variables are. */
#pragma once

#include "target/target.h"

/* The number that an expression leaves on its stack. `cfa` is the frame's canonical address. */
bool expression_evaluate(struct target *target, const Dwarf_Op *operations, size_t count,
                         const struct registers *registers, uint64_t cfa, uint64_t *result);

/* The value at the location that an expression describes: in memory, in a register, or computed. */
bool expression_read(struct target *target, const Dwarf_Op *operations, size_t count,
                     const struct registers *registers, uint64_t cfa, uint64_t *value);

/* For an expression that needs more than registers and the target's memory. */
struct expression_host {
    void *context;
    /*
     * What an operation pushes that needs the module, the frame base or the caller. A conversion
     * finds its operand in `value`. May be NULL.
     */
    bool (*operand)(void *context, const Dwarf_Op *operation, uint64_t *value);
    bool (*read)(void *context, uint64_t address, void *buffer, size_t size);
};

bool expression_evaluate_in(const struct expression_host *host, const Dwarf_Op *operations,
                            size_t count, const struct registers *registers, uint64_t cfa,
                            uint64_t *result);
