/*
 * What a Java thread waits for, and who holds it: a monitor, a lock of java.util.concurrent,
 * another thread's end, a class that another thread is initializing, or a queue, a future and the
 * like.
 */
#pragma once

#include "runtimes/hotspot/threads.h"

/* Sets `waits_for`, if the thread waits in Java. Its frames must be merged. */
void java_waits_describe(struct vm *vm, const struct stack *stack, const struct java_thread *java,
                         struct thread *thread);

/* The same for a virtual thread that is not mounted. */
void virtual_waits_describe(struct vm *vm, const struct stack *stack, struct thread *thread);
