/* What is known of damage to the heap: from a walk of glibc's heap, or from the guard. */
#pragma once

#include "report/thread.h"

struct heap {
    const char *allocator;
};

extern const struct record heap_record;
