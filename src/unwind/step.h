/*
 * One step of unwinding, from a frame's registers to its caller's, by the call-frame information
 * (CFI) of the module that holds its code. The capture builds whole stacks from it; a runtime uses
 * it to cross native code when it tests a guess.
 */
#pragma once

#include "target/target.h"

enum unwind_result {
    UNWIND_STEPPED,
    UNWIND_SIGNAL_FRAME, /* stepped over a trampoline: the new pc is not a return address */
    UNWIND_OUTERMOST,
    UNWIND_NO_CFI,
    UNWIND_FAILED, /* the CFI needs memory or a register that cannot be had */
};

/* `address` lies in the frame's instruction: its pc, less one if that is a return address. */
enum unwind_result unwind_step(struct target *target, uint64_t address,
                               struct registers *registers);
enum unwind_result unwind_step_over_trampoline(struct target *target, struct registers *registers);

/* The sp of a frame at `address`, given where it saved its caller's frame pointer; or 0. */
uint64_t unwind_sp_by_frame_record(struct target *target, uint64_t address, uint64_t record);

/* Whether `pc` is at the code to which a signal handler returns. */
bool unwind_is_trampoline(struct target *target, uint64_t pc);

/* The same for a `pc` that is known to be a return address. */
bool unwind_returns_to_trampoline(struct target *target, uint64_t pc);

/* Reads the `struct sigcontext` that the kernel left above a trampoline's `sp`. */
bool unwind_read_signal_context(struct target *target, uint64_t sp,
                                uint64_t context[static REGSET_WORD_LIMIT]);
