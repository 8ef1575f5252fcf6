/*
 * Where Julia's runtime keeps things. Its C structures change even between patch releases, so their
 * layout is read from the DWARF of libjulia-internal. That is quick: its first unit has them all.
 * Structures that are written in Julia describe themselves; see value.h.
 */
#pragma once

#include "target/target.h"

struct julia_layout {
    /* The addresses of variables; 0 where there is none. */
    uint64_t thread_states, thread_count, small_types, main_module, base_module;
    uint64_t collecting, always_copy_stacks;

    struct {
        struct member system_id, collector_state, current_task, root_task, task_count, tasks;
    } thread;
    struct {
        struct member state, queue, context;
    } task;
    struct {
        struct member name, parameters, field_types, layout, layout_header, alignment;
    } type;
    struct {
        struct member name, field_names;
    } type_name;
    struct {
        struct member name, bindings;
    } module;
    struct {
        struct member whole, code, method, statement;
    } interpreter;
    struct member symbol_header, array_length;
};

/* Returns NULL, or the name of something indispensable that the library does not describe. */
const char *julia_layout_read(struct julia_layout *layout, const struct target *target,
                              const struct target_module *internal);
