/*
 * The variables that OpenTelemetry's and Sentry's SDKs read, as defaults for inquest's own options.
 * Those that say where to send are never read: they are set for the program, and a report leaves
 * the machine only if the user asks for that.
 */
#pragma once

#include "deliver/http.h"
#include "report/deployment.h"

/* Each warns of a list that it cannot read, and leaves that out. */
void standard_complete_deployment(struct deployment *deployment, struct arena *arena);
pair_list standard_otlp_headers(struct arena *arena);

struct http_certificates standard_otlp_certificates(void);
