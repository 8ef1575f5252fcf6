/*
 * A JVM that exits because of an OutOfMemoryError, with no signal: at once, as
 * -XX:+ExitOnOutOfMemoryError asks, or when the error has ended the main thread.
 */
#pragma once

#include "runtimes/hotspot/vm.h"
#include "runtimes/runtime.h"

/* For the stack of the thread that exits. If so, the report has the error from then on. */
bool shortage_ends_process(struct vm *vm, const struct stack *stack);

/* Once the threads are in the report: adds the main thread, as it was, if the error ended it. */
void shortage_add_main_thread(struct vm *vm);
