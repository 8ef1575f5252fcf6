/* The service that a report belongs to. It is kept with the report, which may be sent much later.
 */
#pragma once

#include "report/value.h"

/* Each may be missing. */
struct deployment {
    const char *service, *release, *environment;
    pair_list attributes; /* of OpenTelemetry's resource, such as k8s.pod.name */
};

/* Gives `deployment` copies of what it lacks and `defaults` has. */
void deployment_complete(struct deployment *deployment, const struct deployment *defaults,
                         struct arena *arena);

extern const struct record deployment_record;
