/*
 * Where CoreCLR keeps things. From .NET 9 it describes itself in JSON, more fully with each
 * version. A table has what a version leaves out.
 */
#pragma once

#include "target/target.h"

/* Offsets, in bytes. */
struct clr_offsets {
    int first_thread, thread_link, thread_id, thread_exception, thread_last_thrown;
    int exception_message, exception_trace, string_length, string_characters;
    int module_base, module_name, module_precompiled, precompiled_methods;
    int section_flags, section_module, section_heap, heap_base, heap_map;
    int code_method, code_function_count, code_functions;
    int method_index, method_flags, chunk_size, chunk_tokens;
    int type_token, type_module;
};

struct clr_layout {
    int major;
    struct clr_offsets at;
    uint64_t code_map;                 /* the top level of the map from addresses to code */
    uint64_t thread_store, sync_table; /* the addresses of the pointers to them */
};

/* Returns false, and says why, if this version cannot be read. */
bool clr_layout_read(struct clr_layout *layout, struct target *target,
                     const struct target_module *coreclr, int major, struct error *error);
