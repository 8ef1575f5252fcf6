/* The runtime's goroutines, and the threads that run them. */
#pragma once

#include "runtimes/go/process.h"

/* Fills the snapshot's goroutines and machines. */
void goroutines_read(struct go *go);

/* Those with which the scheduler would resume it. */
struct registers goroutine_saved_registers(struct go *go, uint64_t goroutine);

/* Adds each goroutine that is on no thread as a task, but for the runtime's own. */
void goroutines_add_tasks(struct go *go);

/* The goroutine that a thread is running or that a task is, and its runtime.m; or 0. */
uint64_t goroutine_of(struct go *go, const struct stack *stack);
uint64_t machine_of(struct go *go, const struct stack *stack);

/* What Go's own dump shows in brackets, such as "chan receive"; or NULL. */
const char *goroutine_state(struct go *go, uint64_t goroutine);

/* The string whose header is at an address, in the report's arena and cut if it is long; or NULL.
 */
const char *go_string_at(struct go *go, uint64_t header);
