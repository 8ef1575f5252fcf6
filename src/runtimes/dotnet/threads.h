/* What the runtime knows of a thread: the monitor that it waits for. */
#pragma once

#include "runtimes/dotnet/clr.h"

/* An object's MethodTable. */
uint64_t clr_object_type(struct clr *clr, uint64_t object);

/* The innermost managed frame, or NULL. */
const struct frame *clr_innermost_frame(const struct thread *thread);

void clr_describe_wait(struct clr *clr, const struct stack *stack, struct thread *thread);
