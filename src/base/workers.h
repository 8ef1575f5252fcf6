/* Independent jobs, spread over every core. */
#pragma once

#include "base/macros.h"

/* Calls `job` once for each index below `count`, from several threads, and waits for them all. */
void workers_run(size_t count, void (*job)(void *context, size_t index), void *context);
