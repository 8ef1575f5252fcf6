/* What is known of the CoreCLR in one process. */
#pragma once

#include "runtimes/dotnet/layout.h"
#include "runtimes/runtime.h"

struct clr {
    struct workspace *workspace;
    struct target *target;
    const struct target_module *coreclr;
    struct clr_layout layout;

    /* These last from one stop to the next, since assemblies do not change. */
    struct arena arena;
    struct map assemblies; /* by Module; see assembly.h */

    struct map precompiled; /* MethodDesc by entry point, and 1 by each Module that is in it */
    struct map monitors;    /* the object by its sync block, for those that threads wait for */
    bool monitors_read;
};

static inline uint64_t clr_pointer(struct clr *clr, uint64_t address, int offset)
{
    return address ? target_u64(clr->target, address + (uint64_t)offset) : 0;
}
