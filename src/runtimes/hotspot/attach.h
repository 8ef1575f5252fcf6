/* Turns one of HotSpot's frames into the report's: one for each Java method that it is running. */
#pragma once

#include "runtimes/hotspot/frame.h"
#include "runtimes/runtime.h"

/* Both attach to the stack's frame `index`. A frame that runs no method is attached as a stub. */
void attach_methods(struct vm *vm, struct stack *stack, size_t index,
                    const struct java_frame *frame);
void attach_stub(const struct vm *vm, struct stack *stack, size_t index,
                 const struct java_frame *frame);
