/*
 * Where V8 keeps things. Every build of Node.js exports most of that as `v8dbg_*` constants, also
 * when stripped. The rest is in a table with a row for each release of V8, since a major version
 * of Node.js stays on one.
 */
#pragma once

#include "target/target.h"

/* How Maglev's deoptimization entries are spelled; see translation.c. */
struct v8_opcodes {
    const char *operands; /* a digit for each opcode: how many it takes */
    unsigned begin;       /* the first of the two with which a translation opens */
};

/* What V8 does not export. Offsets are in bytes, from the start of an object. */
struct v8_release {
    int major, minor;
    struct {
        int flags, size, data, positions;
    } code;
    struct {
        int name, script;
    } shared;
    int bytecode_positions;
    int safepoints_prefix;            /* the bytes before the number of entries */
    bool flagged_positions;           /* a code offset is unsigned, above two bits of flags */
    const struct v8_opcodes *opcodes; /* NULL where Maglev is not in use */
};

struct v8_types {
    int first_nonstring, function, shared, scope_info, script, bytecode, code, instruction_stream,
        regexp;
};

struct v8_layout {
    const struct v8_release *release;
    struct v8_types types;
    int function_shared, scope_first_variable, bytecode_start, regexp_source;
    int frame_function, frame_bytecode, frame_bytecode_offset; /* from the frame pointer */
    int literals_index, inlining_index;                        /* in deoptimization data */
    int baseline_kind;
    uint64_t bytecode_sizes; /* the address of V8's table, or 0 if it was stripped */
    size_t bytecode_count;
};

/* The module that holds V8, or NULL. */
const struct target_module *v8_find_module(const struct target *target);

/* Returns false, and says why, if this build cannot be read. */
bool v8_layout_read(struct v8_layout *layout, struct target *target,
                    const struct target_module *module, struct error *error);
