/* What Node.js says as it runs out of memory. */
#pragma once

#include "runtimes/node/v8.h"

/* If the stack is that of such a death, adds the messages that its log would have. */
void v8_read_exhaustion(struct v8 *v8, const struct stack *stack);
