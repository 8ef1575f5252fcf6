/* Facts that only a JVM's own log has. jvm.c describes each field for the JSON Schema. */
#pragma once

#include "report/value.h"

/* How many errors of each kind the JVM had thrown by the time of the incident. */
struct jvm_errors {
    struct number heap, metaspace, class_space, stack_overflow;
};

/* What the JVM saw of the machine, beyond `surroundings`. Sizes are in bytes. */
struct jvm_machine {
    struct number commit_limit, committed;
    struct number page_file_free;
    struct number huge_pages_free, huge_page_size;
    struct number corrupted_memory;
    string_list preloaded;
};

struct jvm {
    const char *vm;
    string_list options;
    const char *internal_error;
    const char *thread_kind;
    const char *compiler, *compile_task;
    const char *state, *operation;
    struct number heap_address, heap_limit;
    const char *compressed_oops;
    struct jvm_errors errors;
    struct jvm_machine machine;
    string_list deleted_files;
};

extern const struct record jvm_record;
