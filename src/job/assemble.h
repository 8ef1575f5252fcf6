/* Judges together the reports of processes that were watched at one time, on one host. */
#pragma once

#include "report/report.h"

typedef VECTOR(struct report *) report_list;

/*
 * The reports must be masked, and in the order of the process tree, parents first. Gives each its
 * `job` and a diagnosis, and moves the lead to the front. One report alone makes no job.
 */
void job_assemble(report_list *reports);

/*
 * Whether a diagnosed report adds nothing to its lead's, which has the given fingerprint: it is
 * idle, waits for the others, or is stuck in the same way.
 */
bool job_covers(const struct report *report, const char *lead_fingerprint);
