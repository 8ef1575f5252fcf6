/* The processor that inquest is built for. */
#pragma once

#include <elf.h>

#if defined(__x86_64__)
#define NATIVE_ELF_MACHINE EM_X86_64
#define NATIVE_RELOCATION_JUMP_SLOT R_X86_64_JUMP_SLOT
#define NATIVE_RELOCATION_GLOB_DAT R_X86_64_GLOB_DAT
#elif defined(__aarch64__)
#define NATIVE_ELF_MACHINE EM_AARCH64
#define NATIVE_RELOCATION_JUMP_SLOT R_AARCH64_JUMP_SLOT
#define NATIVE_RELOCATION_GLOB_DAT R_AARCH64_GLOB_DAT
#else
#error "This processor is not supported: see the list in cpu/cpu.h."
#endif
