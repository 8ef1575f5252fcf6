/*
 * The end of every command that prints reports: the options that say how and where, and the steps
 * from a report full of facts to its readers.
 */
#pragma once

#include "cli/options.h"
#include "report/report.h"

extern const struct option_group output_options;

/* Opens the destinations. Without --output, reports go to `usual_stream`. */
bool publish_open(int usual_stream, struct error *error);

/* Diagnoses a report and delivers it. Says why, and returns false, if a destination failed. */
bool publish_report(struct report *report);

/* Whether --full was given. */
bool publish_wants_everything(void);
