/*
 * The variables of the user's native frames, by their DWARF: each frame's short arguments, and the
 * pointer behind a fault with the way that it came. A value that the optimiser lost is left out.
 */
#pragma once

#include "report/report.h"
#include "target/target.h"

/* One frame of the machine's stack, as it was while the process was held. */
struct activation {
    struct registers registers;
    uint64_t address; /* inside the instruction that it is executing */
    uint64_t cfa;     /* its canonical frame address; 0 if that is not known */
    bool interrupted;
    const struct activation *caller; /* NULL unless CFI led from this frame to that */

    /* Once the process runs again, only this copy of the frame and constants can be read. */
    bool may_have_moved;
    uint64_t copy_start;
    struct slice copy;
};
typedef VECTOR(struct activation) activation_list;

/* `thorough` lifts the limit on the size of compressed DWARF. The report's frames must be named. */
struct debug_info *debug_info_open(struct target *target, const struct report *report,
                                   bool thorough);
void debug_info_close(struct debug_info *info);
DEFINE_CLEANUP(struct debug_info *, debug_info_close)
#define AUTO_DEBUG_INFO AUTO(debug_info_close_at)

/* Gives arguments to the thread's frames. `activations` are its first native ones. */
void variables_add_arguments(struct debug_info *info, const activation_list *activations,
                             struct report *report, struct thread *thread);

/* Fills the report's `fault.pointer`. `top` is the frame that took the fault. */
void variables_trace_pointer(struct debug_info *info, const struct activation *top,
                             struct report *report);
