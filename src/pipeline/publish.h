/* The end of every command that prints reports: the steps from a report of facts to its readers. */
#pragma once

#include "deliver/output_file.h"
#include "group/survey.h"
#include "output/format.h"
#include "pipeline/inputs.h"
#include "pipeline/receivers.h"
#include "report/report.h"

struct publisher {
    const struct settings *settings;
    const struct output_format *format;
    struct output_style style;
    struct outlet *output, *standard_error;
    struct outlet *termination; /* if --termination-log is a stream that inquest was given */
    struct output_file file;    /* takes the place of `output` for a regular file */
    struct receivers receivers;
    bool supervising, lenient, tee;
    uint64_t shown_job; /* a hash of the id of the last job whose lead was shown */
    char shown_fingerprint[sizeof "0123456789abcdef"];
};

/* Opens the destinations; call it before forking. Without --output, standard output is one. */
bool publish_open(struct publisher *publisher, const struct settings *settings,
                  struct error *error);

/*
 * The same for a supervisor, whose processes must not suffer for the reports: a reader that has
 * stalled is not waited for, and what --output cannot take goes to standard error. If that is the
 * usual stream, a command is yet to start, and a slip in a setting only gets a warning.
 */
bool publish_open_supervising(struct publisher *publisher, const struct settings *settings,
                              int usual_stream, struct error *error);

/* Fails if --output or --termination-log is one of these files. Call it before `publish_open`. */
bool publish_spares_inputs(const struct settings *settings, const input_list *files,
                           struct error *error);

/* For a command that has found nothing: a format that has words for that gets them. */
void publish_no_reports(const struct publisher *publisher);

/* Masks, diagnoses and fingerprints a report, after which it is fit for anyone to read. */
void publish_prepare(const struct settings *settings, struct report *report);

/*
 * Prepares a report and delivers it. Says why, and returns false, if a destination failed. Any
 * number of forked workers may call it at once.
 */
bool publish_report(struct publisher *publisher, struct report *report);

/* Saves the JSON of a prepared report in a folder, under a name that says what it shows. */
bool publish_save(const struct report *report, struct slice json, const char *folder,
                  uint64_t limit, struct saved_file *file, struct error *error);

/* The path of the file that a report came from, as --redact would have it. */
const char *publish_path(const struct settings *settings, struct report *report, const char *path);

/* Writes a survey to the output. Says why, and returns false, if that fails. */
bool publish_survey(const struct publisher *publisher, const struct survey *survey);
