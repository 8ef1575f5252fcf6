/* A thread that waits for another to finish the initializer of a function's static variable. */
#pragma once

#include "runtimes/runtime.h"

/* Its kind is NULL unless the stack's thread does. `owners` remembers each guard's. */
struct lock static_guard_wait(const struct workspace *workspace, const struct stack *stack,
                              struct map *owners);
