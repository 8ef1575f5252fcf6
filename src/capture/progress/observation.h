/*
 * Watches a live process after its snapshot, and adds to the report what moved. The kernel's
 * counters tell most of it without a stop. Only what they leave open needs another look:
 *
 *     observation_begin     reads the counters
 *     observation_sample    some times, with the threads of observation_list_busy() stopped
 *     observation_count     reads the counters again
 *     observation_revisit   once, with those of observation_list_restless() stopped
 *     observation_end       compares
 *
 * For each look, the target must have been given the stopped threads.
 */
#pragma once

#include "capture/capture.h"
#include "target/proc.h"

/* The capture must be finished, and its report classified. */
struct observation *observation_begin(struct capture *capture);

/* The lists last as long as the observation. */

/* The threads that were running. */
number_list observation_list_busy(struct observation *observation);
void observation_sample(struct observation *observation);
/* Whether one of them still wants a CPU, and has had too little of it to be judged. */
bool observation_is_starved(const struct observation *observation);

void observation_count(struct observation *observation);

/* The threads that woke, but may be in the same wait again. With tasks, stop every thread. */
number_list observation_list_restless(struct observation *observation);
bool observation_has_tasks(const struct observation *observation);
void observation_revisit(struct observation *observation);

/* It frees the observation. */
void observation_end(struct observation *observation);
