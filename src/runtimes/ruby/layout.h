/*
 * Where Ruby keeps what inquest reads, in bytes from the start of each structure. tools/layouts has
 * the C name of every field. What moves between patch releases is found by its shape instead.
 */
#pragma once

#include "runtimes/layout_table.h"

struct ruby_offsets {
    uint32_t nil; /* the value of Qnil */
    uint32_t vm_ractors, vm_main_thread;
    uint32_t threads_running; /* from the head of a ractor's list of threads */

    uint32_t thread_ractor, thread_vm, thread_context, thread_native, thread_queue_node;
    /* These follow the scheduler's part of a thread, and move together with it. */
    uint32_t thread_status, thread_group, thread_wanted_mutex, thread_held_mutexes;
    uint32_t thread_joiners, thread_name;
    uint32_t native_id, native_pthread; /* in the thread itself where `thread_native` is 0 */

    uint32_t context_stack, context_stack_words, context_frame, context_tag, context_thread;
    uint32_t frame_size, frame_pc, frame_iseq, frame_environment;

    uint32_t iseq_body, body_type, body_code, body_code_words, body_path, body_label;
    uint32_t body_lines, body_line_count, body_line_index, line_entry_size;
    uint32_t body_parent, body_local_names, body_local_count;
    uint32_t constant_cache_names;

    uint32_t method_definition, method_owner, definition_name;
    uint32_t string_embedded, data_type, data_pointer;
};

/* Versions are such as "3.4". */
extern const struct layout_table ruby_layouts;
