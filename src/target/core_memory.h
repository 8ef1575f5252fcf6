/* The memory of a core: the pages that it holds, and the mapped files for those it left out. */
#pragma once

#include "target/source.h"

struct core_segment {
    uint64_t start, size; /* the part of a mapping that was dumped */
    uint64_t offset;      /* in the core */
};

struct core_memory {
    struct target_source source;
    int descriptor;
    VECTOR(struct core_segment) segments; /* in order of address */
    bool modules_known;
    bool unchecked; /* see struct core_facts */
};

struct core_memory *core_memory_new(int descriptor);
