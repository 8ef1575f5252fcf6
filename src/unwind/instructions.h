/*
 * A frame's caller by its function's instructions, for code that has neither CFI nor a frame
 * pointer, as musl has not. They are followed on to a return, or from the function's entry up to
 * the frame's pc. Either shows where the return address and the saved registers are, and that
 * address is then checked against the call before it.
 */
#pragma once

#include "target/target.h"

/* Changes `registers` only if it succeeds. `interrupted`: their pc is not a return address. */
bool instructions_step(struct target *target, bool interrupted, struct registers *registers);

/*
 * Changes `registers` to those with which the function at `entry` was called, as far as they are
 * still anywhere, its arguments included. False if neither it nor its callees lead to their pc.
 */
bool instructions_rewind(struct target *target, uint64_t entry, struct registers *registers);
