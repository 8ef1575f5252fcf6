/*
 * A process whose core the kernel is writing into a pipe. It cannot be traced, which would end the
 * dump, but while the pipe is open and full it stands still. So the registers come from the notes
 * at the head of the core, the rest from /proc, and the bulk of the core is never read.
 */
#pragma once

#include "base/error.h"
#include "target/target.h"

/*
 * Reads the head of the core from `core`, and gives the threads and the signal to `target`, which
 * comes from live_open(). Fails unless the core is that process's.
 */
bool dumping_read_threads(struct target *target, int core, struct target_signal *signal,
                          struct error *error);
