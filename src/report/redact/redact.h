/*
 * Keeps private things out of a report. Each field's table says what its text may give away, so a
 * new field is covered as soon as it is declared. Each function leaves a report that it has
 * treated before as it is. docs/privacy.md has the rules as users need them.
 */
#pragma once

#include "report/report.h"

/* Puts *** for each password, token and key, and for the same text wherever else it shows. */
void report_mask_secrets(struct report *report);

/* Masks the secrets among some variables, which the report does not keep, wherever they show. */
void report_mask_secrets_of(struct report *report, const pair_list *variables);

/* These two are --redact. The first comes before the diagnosis, which may quote a local. */
void report_remove_locals(struct report *report);
void report_remove_identities(struct report *report);
