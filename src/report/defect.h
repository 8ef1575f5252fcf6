/*
 * What a checker, such as a sanitizer or Valgrind, caught the program doing. The access itself is
 * the report's `fault`, and a heap block with its two stacks is `heap.block`. In a race, the
 * failing thread made the later access, and the next thread the earlier one.
 */
#pragma once

#include "report/fault.h"

enum defect_type {
    DEFECT_NONE,
    DEFECT_OUT_OF_BOUNDS,
    DEFECT_USE_AFTER_FREE,
    DEFECT_USE_AFTER_SCOPE, /* of a local variable, also after its function has returned */
    DEFECT_DOUBLE_FREE,
    DEFECT_INVALID_FREE,
    DEFECT_MISMATCHED_FREE, /* by a function that does not go with the one that allocated */
    DEFECT_NULL_ACCESS,
    DEFECT_WILD_ACCESS,
    DEFECT_UNINITIALIZED,
    DEFECT_DATA_RACE,
    DEFECT_LOCK_ORDER,
    DEFECT_ARITHMETIC,
    DEFECT_OTHER,
};

struct variable {
    const char *name;
    bool local;
    struct number address, size;
};

struct defect {
    enum defect_type type;
    const char *checker;     /* "AddressSanitizer", "Valgrind" */
    const char *description; /* in the checker's words: "heap-buffer-overflow" */
    struct variable variable;
    enum access earlier_access; /* in a race */
};

extern const struct record defect_record;
