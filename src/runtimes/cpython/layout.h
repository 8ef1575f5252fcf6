/*
 * Where CPython keeps what inquest reads, in bytes from the start of each structure. tools/layouts
 * has the C name of every field.
 */
#pragma once

#include "runtimes/layout_table.h"

struct cpython_offsets {
    uint32_t runtime_interpreters, runtime_gil, runtime_current_thread, runtime_collector;
    uint32_t interpreter_next, interpreter_threads, interpreter_gil;
    uint32_t interpreter_modules, interpreter_collector;
    uint32_t gil_holder, gil_locked, gil_condition;

    uint32_t thread_next, thread_status, thread_frame, thread_cframe;
    uint32_t thread_interpreter, thread_pthread, thread_native_id;
    uint32_t cframe_frame, cframe_previous;

    uint32_t frame_previous, frame_code, frame_globals, frame_instruction, frame_locals;
    uint32_t frame_owner, frame_is_entry, frame_bytecode_copy;
    uint32_t frame_stack, frame_stack_top, frame_block_count, frame_blocks, frame_object_frame;
    uint32_t coroutine_frame, coroutine_stage, function_code, function_closure;
    uint32_t task_awaited, task_coroutine, task_name, task_node;

    uint32_t code_name, code_file, code_first_line, code_lines;
    uint32_t code_positional_count, code_keyword_count, code_local_names, code_local_count;
    uint32_t code_cell_arguments, code_cell_names, code_free_names;
    uint32_t code_bytecode, code_bytecode_copies, code_first_traceable;
    uint32_t code_slot_count, code_handlers, code_bytes;

    /* These are no offsets. */
    uint32_t coroutine_ended; /* the first stage that is past running */
    uint32_t with_opcode;     /* the instruction with which a handler calls __exit__ */

    uint32_t object_type, object_body;
    uint32_t type_name, type_size, type_flags, type_members, type_base;
    uint32_t type_dict_offset, type_shared_keys;
    uint32_t tuple_items, list_items, bytes_data;
    uint32_t string_state, string_kind_bit, string_ascii_data, string_compact_data;
    uint32_t dict_keys, dict_values, keys_size, keys_kind, keys_count, keys_indices, values_items;
};

/* Versions are "3.13", and "3.13t" for a free-threaded build. */
extern const struct layout_table cpython_layouts;

/* From 3.13 on a process states some offsets itself: this table says where in _PyRuntime. */
extern const struct layout_table cpython_published;
