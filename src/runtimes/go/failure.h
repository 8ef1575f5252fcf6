/* A panic that nothing recovered, or a fatal error. Either ends the process with status 2. */
#pragma once

#include "runtimes/go/process.h"

bool go_is_failing(struct go *go, const struct stack *stack);

/* Records the panic or the message of the thread that is ending the process, if it has one. */
void go_read_failure(struct go *go, const struct stack *stack);
