/* The JIT compiler's map from offsets in a method's machine code to offsets in its IL. */
#pragma once

#include "runtimes/dotnet/code.h"

/* Not known in precompiled code, in an epilogue, or in code that stands for no IL. */
struct number clr_il_offset(struct clr *clr, const struct clr_code *code, uint64_t address);
