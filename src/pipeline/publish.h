/*
 * The end of every command that prints reports: the options that say how and where, and the steps
 * from a report full of facts to its readers.
 */
#pragma once

#include "cli/options.h"
#include "group/survey.h"
#include "pipeline/receivers.h"
#include "report/report.h"

extern const struct option_group output_options, keeping_options;
#define PUBLISH_OPTIONS &output_options, &keeping_options, &receiver_options

/*
 * Opens the destinations; call it before forking. Without --output, reports go to `usual_stream`.
 * If that is standard error, a command is running that must not suffer for them: they go there
 * also when --output fails, and a reader that has stalled is not waited for.
 */
bool publish_open(int usual_stream, struct error *error);

/* Masks, diagnoses and fingerprints a report, after which it is fit for anyone to read. */
void publish_prepare(struct report *report);

/*
 * Prepares a report and delivers it. Says why, and returns false, if a destination failed. Any
 * number of forked workers may call it at once.
 */
bool publish_report(struct report *report);

/* The path of the file that a report came from, as --redact would have it. */
const char *publish_path(struct report *report, const char *path);

/* Writes a survey to the output. Says why, and returns false, if that fails. */
bool publish_survey(const struct survey *survey);

/* How long the delivery of one report may take. */
int64_t publish_patience_ms(void);

/* Whether --full was given. */
bool publish_wants_everything(void);
