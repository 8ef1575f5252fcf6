/* The looks and the pauses of capture/progress/observation.h, for a process that is running. */
#pragma once

#include "capture/capture.h"
#include "supervise/hold.h"

/* Short enough for an answer within a second. */
enum { USUAL_OBSERVATION_MS = 600 };

/* Gives the target the threads of a hold, to be read. */
void observe_load_threads(struct target *target, const held_threads *threads);

/* With no holder, it only reads the kernel's counters, and stops nothing. */
void observe(struct capture *capture, struct target *target, const struct holder *holder,
             int64_t duration_ms);
