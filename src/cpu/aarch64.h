/* AArch64 by name, for the files that are written for it. */
#pragma once

#include "cpu/cpu.h"

extern const struct cpu cpu_aarch64;

enum { AARCH64_INSTRUCTION_SIZE = 4 };
#define AARCH64_SVC UINT32_C(0xd4000001) /* the instruction that makes a system call */

/* DWARF numbers. Those of x0 to x30 are 0 to 30. */
enum aarch64_register {
    AARCH64_X0,
    AARCH64_X8 = 8,
    AARCH64_X13 = 13,
    AARCH64_X19 = 19,
    AARCH64_X20,
    AARCH64_X22 = 22,
    AARCH64_X29 = 29,
    AARCH64_X30,
    AARCH64_SP,
    AARCH64_PC,
};
