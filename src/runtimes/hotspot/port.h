/* What HotSpot's frames and generated code have of their own on each processor. */
#pragma once

#include "target/target.h"

/* Where a caller's pc may be, other than in a register. */
enum { PC_ON_STACK = -1, PC_ABOVE_FP = -2 };

/* Between two frames, the interpreter and its adapters carry the caller's pc and sp in these. */
struct carrier {
    int pc, sp;
};

struct vm_port {
    const struct cpu *cpu;

    /* Words from the frame pointer. JDK 9 added a slot above the bytecode pointer. */
    int locals_slot, bytecode_slot, bytecode_slot_8;
    int call_wrapper_slot; /* in the call stub's frame */

    int bytecode_register; /* of the interpreter */
    const struct carrier *carriers;
    size_t carrier_count;

    /* Whether a compiled frame holds only its caller's fp: in the prologue, or in the epilogue. */
    bool (*only_fp_is_pushed)(struct target *target, uint64_t pc);
    /* Whether the prologue has made the frame, and has yet to store the caller's fp in it. */
    bool (*fp_is_about_to_be_saved)(struct target *target, uint64_t pc);
};

/* NULL for a processor on which Java frames cannot be read. */
const struct vm_port *vm_port_find(const struct cpu *cpu);
