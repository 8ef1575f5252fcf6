#include "libc/musl.h"

#include "cpu/aarch64.h"
#include "cpu/x86_64.h"

static const struct jump_buffer_register x86_64_saved[] = {
    {X86_64_RBX, 0},  {X86_64_RBP, 8},  {X86_64_R12, 16}, {X86_64_R13, 24},
    {X86_64_R14, 32}, {X86_64_R15, 40}, {X86_64_RSP, 48}, {X86_64_RIP, 56},
};

#define CODE(bytes)                                                                                \
    {                                                                                              \
        bytes, sizeof bytes - 1                                                                    \
    }

/* The signature is __set_thread_area, and a thread exits in __clone. */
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
        /* mov rsi, rdi; mov edi, ARCH_SET_FS; mov eax, SYS_arch_prctl; syscall; ret */
        .signature = CODE("\x48\x89\xfe\xbf\x02\x10\x00\x00\xb8\x9e\x00\x00\x00\x0f\x05\xc3"),
        /* mov edi, eax; xor eax, eax; mov al, SYS_exit; syscall; hlt */
        .thread_exit = CODE("\x89\xc7\x31\xc0\xb0\x3c\x0f\x05\xf4"),
    },
    {
        .cpu = &cpu_aarch64,
        .mutex_size = 40,
        .condition_size = 48,
        .descriptor_size = 200,
        .dtv_offset = -8,
        .jump_buffer = {.size = 312, .pc_offset = 88},
        /* msr tpidr_el0, x0; mov w0, #0; ret */
        .signature = CODE("\x40\xd0\x1b\xd5\x00\x00\x80\x52\xc0\x03\x5f\xd6"),
        /* mov x8, SYS_exit; svc #0 */
        .thread_exit = CODE("\xa8\x0b\x80\xd2\x01\x00\x00\xd4"),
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
