/* Managed code is unwound by the rules of Windows, on Linux too. */
#pragma once

#include "runtimes/dotnet/code.h"

/* The CPU whose rules are read. */
extern const struct cpu *const clr_cpu;

/* Changes `registers` from those of a frame in `code` to its caller's. */
bool clr_unwind(struct target *target, const struct clr_code *code, bool interrupted,
                struct registers *registers);
