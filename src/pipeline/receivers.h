/*
 * The places beyond this machine: a command, Sentry and an OpenTelemetry collector. Unlike the
 * local ones they may be tried again later, so a saved file remembers which of them have it.
 */
#pragma once

#include "cli/options.h"
#include "deliver/dispatch.h"
#include "deliver/folder.h"
#include "report/report.h"

extern const struct option_group receiver_options;

/* --delivery-timeout */
int64_t receivers_patience_ms(void);

/* Checks the addresses, and touches no network. Call it before forking. */
bool receivers_open(struct error *error);

/* Whether any receiver that was asked for lacks the file of this name; NULL is a new report. */
bool receivers_want(const char *saved_name);

/* Adds a delivery for each of those. `json` is the report as it is saved. */
void receivers_add_deliveries(delivery_list *deliveries, const struct report *report,
                              struct slice json, const char *saved_name);

/* Records in a saved file's name the deliveries to receivers that arrived. */
bool receivers_mark_sent(const delivery_list *deliveries, struct saved_file *file,
                         struct error *error);
