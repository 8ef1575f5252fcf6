/* The VM's list of Java threads, and what each one's java.lang.Thread says of it. */
#pragma once

#include "runtimes/hotspot/vm.h"
#include "runtimes/runtime.h"

/* The bits of Thread.threadStatus, which are JVMTI's. */
enum java_status {
    JAVA_TERMINATED = 0x2,
    JAVA_RUNNABLE = 0x4,
    JAVA_WAITING = 0x10,
    JAVA_TIMED_WAITING = 0x20,
    JAVA_PARKED = 0x200,
    JAVA_BLOCKED = 0x400,
};

void java_threads_read(struct vm *vm);

/* These give NULL for what is not a live Java thread. */
const struct java_thread *java_thread_of(const struct vm *vm, const struct stack *stack);
const struct java_thread *java_thread_at(const struct vm *vm, uint64_t address);
const struct java_thread *java_thread_of_object(struct vm *vm, uint64_t object);

uint64_t java_thread_object(const struct vm *vm, const struct java_thread *thread);

/* These take a java.lang.Thread. */
uint64_t thread_object_field(struct vm *vm, uint64_t object, const char *name);
uint32_t thread_object_status(struct vm *vm, uint64_t object);
const char *thread_object_name(struct vm *vm, uint64_t object);

/* As Thread.State has it; or NULL. */
const char *java_state_name(uint32_t status);

/* Sets the name, the state and the other things that the report says of a Java thread. */
void java_thread_describe(struct vm *vm, const struct java_thread *java, struct thread *thread);
