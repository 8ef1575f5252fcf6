/* Managed machine code: what the JIT compiler made, and what assemblies bring precompiled. */
#pragma once

#include "runtimes/dotnet/clr.h"

/* An entry of a function table, in the format of Windows. Its addresses are relative to a base. */
struct clr_function {
    uint32_t start, end, unwind_info;
};

struct clr_code {
    uint64_t method;     /* its MethodDesc; 0 if the runtime has not recorded that */
    uint64_t start;      /* of the method */
    uint64_t debug_info; /* 0 for precompiled code */
    uint64_t base;
    struct clr_function function; /* the method's body, or one of its exception handlers */
};

bool clr_code_at(struct clr *clr, uint64_t address, struct clr_code *code);
