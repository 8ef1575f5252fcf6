/* Julia's global variables, which give names to locks, channels and tasks. Read on first use. */
#pragma once

#include "runtimes/julia/process.h"

/*
 * The variable that holds a value, in the report's arena: "jobs" in Main, "Base.require_lock",
 * or "cache.lock" for a field of one. NULL if there is none.
 */
const char *global_name(struct julia *julia, uint64_t value);

/* Whether a list of tasks is one in which the scheduler keeps those that are ready to run. */
bool is_run_queue(struct julia *julia, uint64_t queue);
