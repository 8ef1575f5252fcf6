/*
 * Go's own table of its functions, which stripping leaves alone because the collector needs it:
 * names, lines, inlined calls, and the size of the frame at each instruction.
 */
#pragma once

#include "base/cursor.h"
#include "target/target.h"

struct go_table {
    const struct target_module *module;
    struct cursor names, units, files, values, functions; /* in the module's file */
    uint64_t function_count;
    unsigned instruction_size;
    uint64_t text, function_data;
    struct address_range bss, types;
};

struct go_function {
    const char *name;
    uint64_t entry;
    struct cursor record;
    bool outermost; /* no stack goes on past it */
    bool switches;  /* it moves the stack pointer to another stack */
};

struct go_call {
    const char *function, *file; /* in the module's file; NULL if the table is damaged */
    int64_t line;
};
typedef VECTOR(struct go_call) go_call_list;

/* False unless the module has the table of Go 1.20 or later. */
bool go_table_open(struct go_table *table, struct target *target,
                   const struct target_module *module);

bool go_function_at(const struct go_table *table, uint64_t address, struct go_function *function);

/* How far the stack pointer is below the return address there, or -1 if that is not known. */
int64_t go_frame_size(const struct go_table *table, const struct go_function *function,
                      uint64_t address);

/* Adds what is running there to a vector on the heap: inlined calls first, then the function. */
void go_calls_at(const struct go_table *table, const struct go_function *function, uint64_t address,
                 go_call_list *calls);

/* The first function that a small one inlines or calls, or NULL. */
const char *go_wrapped_name(const struct go_table *table, const struct cpu *cpu,
                            const struct go_function *wrapper);
