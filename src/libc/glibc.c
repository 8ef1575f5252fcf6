#include "libc/glibc.h"

#include "cpu/aarch64.h"
#include "cpu/x86_64.h"

static const struct jump_buffer_register x86_64_saved[] = {
    {X86_64_RBX, 0},  {X86_64_RBP, 8, true}, {X86_64_R12, 16},       {X86_64_R13, 24},
    {X86_64_R14, 32}, {X86_64_R15, 40},      {X86_64_RSP, 48, true}, {X86_64_RIP, 56, true},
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
                        .register_count = COUNT_OF(x86_64_saved),
                        .guard_offset = 0x30,
                        .rotation = 17},
    },
    {
        .cpu = &cpu_aarch64,
        .mutex_size = 48,
        .condition_size = 48,
        .robust_list_offset = 224,
        .dtv_offset = 0,
        .jump_buffer = {.size = 312, .pc_offset = 88},
    },
};

const struct libc glibc_description = {
    .name = "glibc",
    .modules = WORDS("libc.so.6", "libc-2."),
    .thread_module = "libpthread", /* before 2.34 */
    .dtv_entry_size = 16,
    .dtv_count_index = -1,
    .descriptor_alignment = 64,
    .thread_id_field = "_thread_db_pthread_tid",
    .descriptor_size_field = "_thread_db_sizeof_pthread",
    .stack_start = "__libc_stack_end",
    .abis = abis,
    .abi_count = COUNT_OF(abis),
};
