/* The function that a call or a jump leads to, through the linker's stubs and tables. */
#pragma once

#include "target/target.h"

struct callee {
    uint64_t address;   /* 0 if the call is indirect, or has not been bound yet */
    const char *symbol; /* NULL if it has none */
};

bool effect_at(struct target *target, uint64_t address, struct effect *effect);

struct callee callee_at(struct target *target, uint64_t address);

struct callee callee_of(struct target *target, const struct operand *destination);

/* Of the call that returns to an address. */
struct callee callee_before(struct target *target, uint64_t return_address);

/* Whether an address is in a module's global offset table, which holds the addresses of symbols. */
bool is_offset_table_entry(const struct target *target, uint64_t address);
