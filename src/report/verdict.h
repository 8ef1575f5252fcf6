/*
 * Two fields outside the diagnosis also show the verdict: a dump's `kind` becomes `hang`, and the
 * threads of a deadlock are `failing`. Rules never set them. They are derived here, and marked as
 * derived, so that a saved report can be stripped to its facts and judged afresh.
 */
#pragma once

#include "report/report.h"

void report_derive_from_diagnosis(struct report *report);

/* Empties the diagnosis, and takes back all that was derived from it. */
void report_forget_diagnosis(struct report *report);
