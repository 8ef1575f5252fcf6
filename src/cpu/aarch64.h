/* AArch64 by name, for the files that are written for it. */
#pragma once

#include "cpu/cpu.h"

extern const struct cpu cpu_aarch64;

/* DWARF numbers. Those of x0 to x30 are 0 to 30. */
enum aarch64_register {
    AARCH64_X0,
    AARCH64_X8 = 8,
    AARCH64_X29 = 29,
    AARCH64_X30,
    AARCH64_SP,
    AARCH64_PC,
};
