/* What a target's C library keeps for each thread, read by that library's description. */
#pragma once

#include "libc/libc.h"
#include "target/target.h"

const struct libc *target_libc(const struct target *target);
const struct libc_abi *target_libc_abi(const struct target *target);

/* The C library's module, or the program that is linked with it; NULL if there are no modules. */
struct target_module *target_libc_module(const struct target *target);

/* Whether a thread's first function returns to `pc`, in a library that has no CFI to say so. */
bool target_is_thread_exit(struct target *target, uint64_t pc);

/* Whether `target_thread_by_pointer` finds every thread by its pthread_t. */
bool target_knows_every_pthread(const struct target *target);

/* The pthread_t that goes with a thread pointer; or 0. */
uint64_t target_pthread_at(struct target *target, uint64_t thread_pointer);

/* The thread pointer of the thread whose list of robust mutexes lies here; or 0. */
uint64_t target_thread_pointer_near(struct target *target, uint64_t robust_list);

/* The id in a thread's descriptor, which is of the process's own pid namespace; or 0. */
pid_t target_descriptor_thread_id(struct target *target, uint64_t thread_pointer);

/* Where argc lies on the first thread's stack; or 0. */
uint64_t target_stack_start(struct target *target);

/* The thread's block of thread-local variables for each module that has one so far. */
address_list target_tls_blocks(struct target *target, const struct target_thread *thread,
                               struct arena *arena);

/* The registers that setjmp() saved at `address`, on `thread`. */
bool target_read_jump_buffer(struct target *target, const struct target_thread *thread,
                             uint64_t address, struct registers *registers);
