/* Which code is musl's. A static program has it in its own module, and may have no symbols. */
#pragma once

#include "runtimes/runtime.h"

/* In a static program, that is the code without CFI: compilers add it unless musl's build says no.
 */
bool musl_has_code_at(struct target *target, uint64_t address);

/* The index past the frames from `first` on that are musl's. A signal ends them too. */
size_t musl_frames_end(struct target *target, const struct stack *stack, size_t first);

/* Gives musl's frames in a static program their `archive`. */
void musl_mark_frames(struct target *target, struct thread *thread);
