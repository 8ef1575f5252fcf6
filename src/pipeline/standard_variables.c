#include "pipeline/standard_variables.h"

#include "base/cstring.h"
#include "pipeline/baggage.h"

/* An empty variable counts as not set. */
static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return slice_trim(slice_of(value)).size > 0 ? value : NULL;
}

static pair_list read_list(struct arena *arena, const char *name)
{
    pair_list pairs = {0};
    if (baggage_parse(arena, variable(name), &pairs))
        return pairs;
    complain("%s is ignored: it needs the form name=value,name=value", name);
    return (pair_list){0};
}

void standard_complete_deployment(struct deployment *deployment, struct arena *arena)
{
    struct deployment named = {variable("OTEL_SERVICE_NAME"), variable("SENTRY_RELEASE"),
                               variable("SENTRY_ENVIRONMENT")};
    pair_list attributes = read_list(arena, "OTEL_RESOURCE_ATTRIBUTES");
    vector_for_each (attribute, &attributes) {
        if (string_equals(attribute->name, "service.name"))
            named.service = named.service ?: attribute->value;
        else if (string_equals(attribute->name, "service.version"))
            named.release = named.release ?: attribute->value;
        else if (string_equals(attribute->name, "deployment.environment.name"))
            named.environment = named.environment ?: attribute->value;
        else
            vector_append(arena, &named.attributes, *attribute);
    }
    /* The attribute's older name, which stays for the dashboards that use it. */
    named.environment = named.environment ?: pairs_get(&attributes, "deployment.environment");
    deployment_complete(deployment, &named, arena);
}

pair_list standard_otlp_headers(struct arena *arena)
{
    const char *for_logs = "OTEL_EXPORTER_OTLP_LOGS_HEADERS";
    return read_list(arena, variable(for_logs) ? for_logs : "OTEL_EXPORTER_OTLP_HEADERS");
}

#define OTLP_VARIABLE(name)                                                                        \
    (variable("OTEL_EXPORTER_OTLP_LOGS_" name) ?: variable("OTEL_EXPORTER_OTLP_" name))

struct http_certificates standard_otlp_certificates(void)
{
    return (struct http_certificates){
        .authorities = OTLP_VARIABLE("CERTIFICATE"),
        .client = OTLP_VARIABLE("CLIENT_CERTIFICATE"),
        .client_key = OTLP_VARIABLE("CLIENT_KEY"),
    };
}
