/*
 * JavaScript's frames. They lie on the machine's stack, in a chain of frame pointers. Below each
 * saved frame pointer is either a small number, which marks one of V8's own frames, or a context
 * and then the function.
 */
#pragma once

#include "runtimes/node/v8.h"

bool v8_step(struct v8 *v8, const struct stack *stack, struct registers *registers);
bool v8_recover(struct v8 *v8, const struct stack *stack, struct registers *registers);
void v8_add_frames(struct v8 *v8, struct stack *stack);
