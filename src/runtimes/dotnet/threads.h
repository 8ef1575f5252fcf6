/* What the runtime knows of a thread: its exception, and the monitor that it waits for. */
#pragma once

#include "runtimes/dotnet/clr.h"

/* Records the exception that nothing caught, if the runtime is aborting this thread for one. */
void clr_read_exception(struct clr *clr, const struct stack *stack, const struct thread *thread);

void clr_describe_wait(struct clr *clr, const struct stack *stack, struct thread *thread);
