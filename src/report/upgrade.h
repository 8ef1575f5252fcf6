/*
 * Reports that an earlier release saved. The first had only words where there are now types, and
 * this is the one place that still reads those words.
 */
#pragma once

#include "report/report.h"

/* Fills in the fields that the report's revision lacks. It changes none that the report has. */
void report_upgrade(struct report *report);
