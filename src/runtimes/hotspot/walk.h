/*
 * HotSpot's part in unwinding a stack: stepping over generated code, finding Java's frames again
 * when the native ones are lost, and saying which Java methods each frame stands for.
 */
#pragma once

#include "runtimes/hotspot/vm.h"
#include "runtimes/runtime.h"

/* As the hooks of the same names in struct runtime. */
bool walk_step(struct vm *vm, const struct stack *stack, struct registers *registers);
bool walk_recover(struct vm *vm, const struct stack *stack, struct registers *registers);
void walk_add_frames(struct vm *vm, struct stack *stack);
