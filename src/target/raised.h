/* The exception that a thread has, at the first instruction of `_Unwind_RaiseException`. */
#pragma once

#include "cpu/cpu.h"

#include <string.h>

/* Its address; or 0 on a processor for which that is not known. */
static inline uint64_t raised_exception(const struct registers *registers)
{
    const struct cpu *cpu = registers->cpu;
    if (!cpu || !cpu->first_argument)
        return 0;
    return registers_get(registers, cpu_register_number(cpu, cpu->first_argument));
}

/*
 * An exception's first word is its class, which names the language that raised it. Older releases
 * of Rust, such as 1.80, store the name as a big-endian number.
 */
static inline bool exception_is_rusts(const void *class)
{
    return memcmp(class, "MOZ\0RUST", sizeof(uint64_t)) == 0 ||
           memcmp(class, "TSUR\0ZOM", sizeof(uint64_t)) == 0;
}
