/* What Go's frames, and its crossings to and from C, have of their own on each processor. */
#pragma once

#include "runtimes/runtime.h"

/* Offsets from the stack pointer of a call into C. */
struct go_crossing {
    uint64_t goroutine;
    uint64_t depth; /* of the call in that goroutine's stack */
};

struct go_port {
    const struct cpu *cpu;
    struct go_crossing crossings[2]; /* by version */
    uint64_t earlier_callback;       /* where a callback saves how the one before left the stack */

    /*
     * The caller of a frame that begins at `sp` and has `size` bytes; its pc is 0 if it is lost.
     * `link` is the link register as the frame had it, or 0.
     */
    struct registers (*caller)(struct target *target, const struct native_frame *frame,
                               const char *function, uint64_t sp, uint64_t size, uint64_t link);
};

/* NULL for a processor on which Go's frames cannot be read. */
const struct go_port *go_port_find(const struct cpu *cpu);
