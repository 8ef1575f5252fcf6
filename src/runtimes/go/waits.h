/* What goroutines wait for, and who holds their mutexes. */
#pragma once

#include "runtimes/go/process.h"

/* The thread's `state` must be the goroutine's. */
void go_describe_wait(struct go *go, const struct stack *stack, uint64_t goroutine,
                      struct thread *thread);

/* Names the holders of mutexes, once every goroutine has been described. */
void go_name_holders(struct go *go);
