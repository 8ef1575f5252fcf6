/*
 * Ways to a frame's caller where CFI gives none. A stack is full of stale return addresses, so each
 * way checks what it finds against the code. Each changes `registers` only if it succeeds.
 *
 * `callee` is an address in the function that the caller must have called, or 0 if that is unknown.
 */
#pragma once

#include "target/target.h"

/* Whether a call put this address on the stack, and not code that set up a coroutine. */
bool guess_is_return_address(struct target *target, uint64_t address, uint64_t callee);

/* The function has not made a frame: its return address is where the call put it. */
bool guess_at_entry(struct target *target, uint64_t callee, struct registers *registers);

/* The caller's registers, unchecked, if its frame pointer and then its pc are saved at `record`. */
struct registers guess_from_frame_record(struct target *target, uint64_t record);

bool guess_by_frame_pointer(struct target *target, uint64_t callee, struct registers *registers);

/* The nearest return address on the stack from which CFI leads on through a chain of real calls. */
bool guess_by_scan(struct target *target, uint64_t callee, struct registers *registers);
