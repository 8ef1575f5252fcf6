/*
 * The places beyond this machine: a command, Sentry and an OpenTelemetry collector. Unlike the
 * local ones they may be tried again later, so a saved file remembers which of them have it.
 */
#pragma once

#include "deliver/dispatch.h"
#include "deliver/endpoint.h"
#include "deliver/folder.h"
#include "pipeline/settings.h"
#include "report/report.h"

enum { RECEIVER_EXEC, RECEIVER_SENTRY, RECEIVER_OTLP, RECEIVER_COUNT };

struct receiver {
    const struct receiver_kind *kind;
    const char *address; /* NULL if it was not asked for */
    int64_t patience_ms;
    struct endpoint endpoint;
};

struct receivers {
    struct receiver all[RECEIVER_COUNT];
    struct deployment deployment;
};

/*
 * Checks the settings, and touches no network. Call it before forking. While `lenient` it
 * cannot fail, since a service has to start: it warns, and leaves out the receiver with the bad
 * setting.
 */
bool receivers_open(struct receivers *receivers, const struct receiver_settings *settings,
                    bool lenient, struct error *error);

/* Whether any receiver that was asked for lacks the file of this name; NULL is a new report. */
bool receivers_want(const struct receivers *receivers, const char *saved_name);

/* Adds a delivery for each of those. `json` is the report as it is saved. */
void receivers_add_deliveries(struct receivers *receivers, delivery_list *deliveries,
                              const struct report *report, struct slice json,
                              const char *saved_name);

/* Records in a saved file's name the deliveries to receivers that arrived. */
bool receivers_mark_sent(const delivery_list *deliveries, struct saved_file *file,
                         struct error *error);
