#include "pipeline/receivers.h"

#include "base/clock.h"
#include "deliver/command.h"
#include "deliver/endpoint.h"
#include "output/events/event.h"

static const char *command, *sentry_dsn, *otlp_url, *otlp_headers;
static struct deployment deployment;
static int64_t patience_ms = 5 * SECOND_MS;
static struct endpoint sentry, otlp;

const struct option_group receiver_options = {
    .title = "Sending",
    .from_environment = true,
    .options =
        (const struct command_option[]){
            {"exec", OPTION_TEXT, &command, "COMMAND",
             "Run this shell command for each report, with the JSON on its standard input."},
            {"sentry", OPTION_TEXT, &sentry_dsn, "DSN", "Send each report to Sentry."},
            {"otlp", OPTION_TEXT, &otlp_url, "URL",
             "Send each report to an OpenTelemetry collector, as a log record over HTTP."},
            {"otlp-headers", OPTION_TEXT, &otlp_headers, "LIST",
             "Headers for the collector, as name=value,name=value."},
            {"service", OPTION_TEXT, &deployment.service, "NAME",
             "The service that reports are filed under; by default, the program's name."},
            {"release", OPTION_TEXT, &deployment.release, "VERSION", "The service's version."},
            {"environment", OPTION_TEXT, &deployment.environment, "NAME",
             "Where the service runs, such as staging."},
            {"delivery-timeout", OPTION_DURATION, &patience_ms, "DURATION",
             "How long the delivery of one report may take, to all places together. The default "
             "is 5s."},
            {0},
        },
};

static void pack_json(struct buffer *out, const struct event *event)
{
    buffer_add_slice(out, event->json);
}

static void pack_envelope(struct buffer *out, const struct event *event)
{
    sentry_add_envelope(out, event, endpoint_takes_attachments(&sentry));
}

static bool carry_to_command(struct delivery *delivery)
{
    return command_feed(command, buffer_slice(&delivery->bytes), clock_monotonic_ms() + patience_ms,
                        &delivery->error) ||
           error_add_context(&delivery->error, "--exec");
}

static bool carry_to_endpoint(struct delivery *delivery)
{
    return endpoint_send(delivery->context, buffer_slice(&delivery->bytes),
                         clock_monotonic_ms() + patience_ms, &delivery->error);
}

static const struct receiver {
    const char *name;
    const char *const *address;
    void (*pack)(struct buffer *out, const struct event *event);
    bool (*carry)(struct delivery *delivery);
    struct endpoint *endpoint;
} receivers[] = {
    {"exec", &command, pack_json, carry_to_command, NULL},
    {"sentry", &sentry_dsn, pack_envelope, carry_to_endpoint, &sentry},
    {"otlp", &otlp_url, otlp_add_request, carry_to_endpoint, &otlp},
};

int64_t receivers_patience_ms(void)
{
    return patience_ms;
}

/* These errors do not quote the address, which holds a key. */
bool receivers_open(struct error *error)
{
    if (patience_ms == 0)
        return error_set(error, "--delivery-timeout needs a duration above 0");
    if (sentry_dsn && !endpoint_open_sentry(&sentry, sentry_dsn, error))
        return error_set(error, "--sentry needs %s", error->message);
    if (otlp_url && !endpoint_open_otlp(&otlp, otlp_url, otlp_headers, error))
        return error_set(error, "--otlp needs %s", error->message);
#ifdef INQUEST_STATIC
    if (sentry_dsn || otlp_url)
        complain("this static build has no HTTP; keep reports with --save, and give them to "
                 "`inquest send` of a full build");
#endif
    return true;
}

static bool receiver_wants(const struct receiver *receiver, const char *saved_name)
{
    return *receiver->address && !saved_name_is_sent(saved_name, receiver->name);
}

bool receivers_want(const char *saved_name)
{
    array_for_each (receiver, receivers)
        if (receiver_wants(receiver, saved_name))
            return true;
    return false;
}

void receivers_add_deliveries(delivery_list *deliveries, const struct report *report,
                              struct slice json, const char *saved_name)
{
    struct event event = event_of(report, json, deployment);
    array_for_each (receiver, receivers)
        if (receiver_wants(receiver, saved_name))
            receiver->pack(
                deliveries_add(deliveries, receiver->name, receiver->carry, receiver->endpoint),
                &event);
}

bool receivers_mark_sent(const delivery_list *deliveries, struct saved_file *file,
                         struct error *error)
{
    array_for_each (receiver, receivers)
        vector_for_each (delivery, deliveries)
            if (delivery->arrived && string_equals(delivery->name, receiver->name) &&
                !saved_file_mark_sent(file, receiver->name, error))
                return false;
    return true;
}
