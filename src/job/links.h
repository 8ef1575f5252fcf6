/*
 * One wait graph across the processes of a job. A wait on a pipe, a socket or shared memory can be
 * ended by any thread of any process that has it, so it gets an owner only once all of those are
 * known to be stuck.
 */
#pragma once

#include "job/assemble.h"

/*
 * Sets `job.peers_stuck` in the classified reports. Of each cycle through several processes, it
 * copies the others' threads into the first one's report, where the rule for deadlocks finds it.
 */
void links_follow(const report_list *reports);
