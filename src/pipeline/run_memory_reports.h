/* The reports that run_memory.h calls for. All of this runs in workers. */
#pragma once

#include "pipeline/run_memory.h"

/* Takes a snapshot of a process that grows. Where a kill may end inquest too, it posts a warning.
 */
enum outcome memory_examine_growth(const struct memory_watch *watch, const struct trigger *trigger,
                                   const struct holder *holder);

/* Whether the snapshot says all that can be learned of an OOM kill, so the victim need not be read.
 */
bool memory_snapshot_suffices(const struct memory_watch *watch, const struct report *kill);

/* Takes the report of an OOM kill, and returns one that has the stacks of the process that grew. */
struct report *memory_complete_kill(const struct memory_watch *watch, struct report *kill);
