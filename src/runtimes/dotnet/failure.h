/* Why the runtime aborts a thread: an exception that nothing caught, FailFast or a stack overflow.
 */
#pragma once

#include "runtimes/dotnet/clr.h"

/*
 * For a stack overflow, and nothing else, the runtime moves to a spare stack. There it makes the
 * method that faulted look like its caller. If the frame at `index` is that one, sets `registers`
 * to those that it really had.
 */
bool clr_find_overflow(struct clr *clr, const struct stack *stack, size_t index,
                       struct registers *registers);

/* Records the reason, if the failing thread has one. */
void clr_read_failure(struct clr *clr, const struct stack *stack, struct thread *thread);
