#include "cpu/aarch64.h"
#include "cpu/x86_64.h"
#include "libc/libc.h"

static const struct jump_buffer_register x86_64_saved[] = {
    {X86_64_RBX, 0},  {X86_64_RBP, 8},  {X86_64_R12, 16}, {X86_64_R13, 24},
    {X86_64_R14, 32}, {X86_64_R15, 40}, {X86_64_RSP, 48}, {X86_64_RIP, 56},
};

static const struct libc_abi abis[] = {
    {
        .cpu = &cpu_x86_64,
        .mutex_size = 40,
        .condition_size = 48,
        .pointer_is_pthread = true,
        .dtv_offset = 8,
        .jump_buffer = {.size = 200,
                        .pc_offset = 56,
                        .registers = x86_64_saved,
                        .register_count = COUNT_OF(x86_64_saved)},
    },
    {
        .cpu = &cpu_aarch64,
        .mutex_size = 40,
        .condition_size = 48,
        .dtv_offset = -8,
        .jump_buffer = {.size = 312, .pc_offset = 88},
    },
};

const struct libc musl_description = {
    .name = "musl",
    .modules = WORDS("ld-musl", "libc.so"), /* Alpine's name for the file, and Debian's */
    .dtv_entry_size = 8,
    .dtv_count_index = 0,
    .descriptor_alignment = 8,
    .abis = abis,
    .abi_count = COUNT_OF(abis),
};
