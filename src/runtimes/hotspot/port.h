/* What HotSpot's frames and generated code have of their own on each processor. */
#pragma once

#include "target/target.h"

/* Where a caller's pc may be, other than in a register that is set aside for it. */
enum { PC_AS_CALLED = -1, PC_ABOVE_FP = -2 };

/* Between two frames, the interpreter and its adapters carry the caller's pc and sp in these. */
struct carrier {
    int pc, sp;
};

/* How much of a compiled method's frame is there, at some instruction. */
enum frame_stage {
    STAGE_BUILT,
    STAGE_ABSENT,   /* all is as the call left it */
    STAGE_RECORD,   /* it holds only the caller's fp and pc: in the prologue, or in the epilogue */
    STAGE_RESERVED, /* it has its full size, but the prologue has yet to store anything in it */
};

struct vm_port {
    const struct cpu *cpu;

    /* Words from the frame pointer. JDK 9 added a slot above the bytecode pointer. */
    int locals_slot, bytecode_slot, bytecode_slot_8;
    int call_wrapper_slot; /* in the call stub's frame */

    int bytecode_register; /* of the interpreter */
    const struct carrier *carriers;
    size_t carrier_count;

    /* `start` is that of the method's code. */
    enum frame_stage (*frame_stage)(struct target *target, uint64_t start, uint64_t pc,
                                    uint64_t sp);
};

/* NULL for a processor on which Java frames cannot be read. */
const struct vm_port *vm_port_find(const struct cpu *cpu);
