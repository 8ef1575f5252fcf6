/*
 * What a C library keeps to itself, and a debugger has to know: where a thread's descriptor and its
 * thread-local blocks are, how large its locks are, and what setjmp() saves. Each library describes
 * itself here as data, and target/libc.h reads a process by that description. The insides of its
 * locks and of its heap are read by its runtime, such as runtimes/glibc/.
 *
 * To add a C library, write libc/NAME.c with an ABI for each CPU, and list it in libc.c.
 */
#pragma once

#include "base/slice.h"
#include "cpu/cpu.h"

struct jump_buffer_register {
    int number;
    size_t offset;
    bool mangled;
};

/* A sigjmp_buf. A mangled register has been XORed with the thread's guard, then rotated left. */
struct jump_buffer {
    size_t size;
    size_t pc_offset;
    const struct jump_buffer_register *registers; /* none where they cannot be read yet */
    size_t register_count;
    size_t guard_offset; /* from the thread pointer */
    unsigned rotation;
};

/* What depends on the processor too. */
struct libc_abi {
    const struct cpu *cpu;
    size_t mutex_size, condition_size; /* of a pthread_mutex_t and a pthread_cond_t */
    /* The thread pointer is the pthread_t, and points at a descriptor that begins with itself. */
    bool pointer_is_pthread;
    /* Or the descriptor ends there. Where its size is 0 here, that depends on the version. */
    size_t descriptor_size;
    size_t robust_list_offset; /* in such a descriptor */
    int dtv_offset;            /* from the thread pointer, of the pointer to the DTV */
    struct jump_buffer jump_buffer;

    /* Code that it has in assembly, and so in every build. Either may be empty. */
    struct slice signature;   /* shows it inside a static program */
    struct slice thread_exit; /* what a thread's first function returns to, where that has no CFI */
};

struct libc {
    const char *name;
    const char *const *modules; /* how the name of its file may begin; ends with NULL */
    const char *thread_module;  /* the same for a file of its own that has the locks; or NULL */

    /* The DTV lists a thread's thread-local blocks, by module from 1 on. */
    size_t dtv_entry_size;
    int dtv_count_index; /* of the entry that holds the number of modules */

    size_t descriptor_alignment; /* of a thread's descriptor, which holds its robust mutexes */

    /* Variables that it exports; NULL for one that it lacks. */
    const char *thread_id_field; /* a size, a count, and the offset of the id in a descriptor */
    const char *descriptor_size_field;
    const char *stack_start; /* points at argc */

    const struct libc_abi *abis;
    size_t abi_count;
};

/* Every library, in the order in which their modules are looked for; ends with NULL. */
extern const struct libc *const libc_table[];

/* The one that a program is taken to have inside it, if nothing shows another. */
extern const struct libc *const libc_of_static_programs;

/* Every library has one for every CPU. */
const struct libc_abi *libc_abi(const struct libc *libc, const struct cpu *cpu);
