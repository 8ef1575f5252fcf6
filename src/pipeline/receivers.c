#include "pipeline/receivers.h"

#include "base/clock.h"
#include "deliver/command.h"
#include "output/events/event.h"
#include "pipeline/baggage.h"
#include "pipeline/standard_variables.h"

struct receiver_kind {
    const char *name;
    void (*pack)(struct buffer *out, const struct receiver *receiver, const struct event *event);
    bool (*carry)(struct delivery *delivery);
};

static void pack_json(struct buffer *out, UNUSED const struct receiver *receiver,
                      const struct event *event)
{
    buffer_add_slice(out, event->json);
}

static void pack_envelope(struct buffer *out, const struct receiver *receiver,
                          const struct event *event)
{
    sentry_add_envelope(out, event, endpoint_takes_attachments(&receiver->endpoint));
}

static void pack_log_record(struct buffer *out, UNUSED const struct receiver *receiver,
                            const struct event *event)
{
    otlp_add_request(out, event);
}

static bool carry_to_command(struct delivery *delivery)
{
    const struct receiver *receiver = delivery->context;
    return command_feed(receiver->address, buffer_slice(&delivery->bytes),
                        clock_monotonic_ms() + receiver->patience_ms, &delivery->error) ||
           error_add_context(&delivery->error, "--exec");
}

static bool carry_to_endpoint(struct delivery *delivery)
{
    struct receiver *receiver = delivery->context;
    return endpoint_send(&receiver->endpoint, buffer_slice(&delivery->bytes),
                         clock_monotonic_ms() + receiver->patience_ms, &delivery->error);
}

static const struct receiver_kind kinds[RECEIVER_COUNT] = {
    [RECEIVER_EXEC] = {"exec", pack_json, carry_to_command},
    [RECEIVER_SENTRY] = {"sentry", pack_envelope, carry_to_endpoint},
    [RECEIVER_OTLP] = {"otlp", pack_log_record, carry_to_endpoint},
};

/* These errors quote no setting, since it may hold a key. */
static bool open_sentry(struct receiver *sentry, const struct deployment *deployment,
                        struct error *error)
{
    if (!endpoint_open_sentry(&sentry->endpoint, sentry->address, error))
        return error_set(error, "--sentry needs %s", error->message);
    struct error warning;
    if (!sentry_check_deployment(deployment, &warning))
        complain("%s; its events will go without", warning.message);
    return true;
}

static bool open_otlp(struct receiver *otlp, const char *header_list, struct error *error)
{
    struct endpoint *endpoint = &otlp->endpoint;
    if (!endpoint_open_otlp(endpoint, otlp->address, error))
        return error_set(error, "--otlp needs %s", error->message);
    pair_list headers = {0};
    if (!header_list)
        headers = standard_otlp_headers(endpoint->arena);
    else if (!baggage_parse(endpoint->arena, header_list, &headers))
        return error_set(error, "--otlp-headers needs the form name=value,name=value");
    vector_for_each (header, &headers)
        endpoint_add_header(endpoint, header->name, header->value);
    endpoint->server.certificates = standard_otlp_certificates();
    return true;
}

static bool go_without(struct receiver *receiver, bool lenient, const struct error *error)
{
    if (lenient)
        complain("%s; no report will be sent there", error->message);
    receiver->address = NULL;
    return lenient;
}

static const char *trimmed(struct arena *arena, const char *text)
{
    return text ? arena_slice(arena, slice_trim(slice_of(text))) : NULL;
}

bool receivers_open(struct receivers *receivers, const struct receiver_settings *settings,
                    bool lenient, struct error *error)
{
    static struct arena lasting; /* receivers are never closed */
    struct arena *arena = &lasting;
    *receivers = (struct receivers){0};
    const char *addresses[RECEIVER_COUNT] = {
        [RECEIVER_EXEC] = settings->command,
        [RECEIVER_SENTRY] = trimmed(arena, settings->sentry_dsn),
        [RECEIVER_OTLP] = trimmed(arena, settings->otlp_url),
    };
    for (size_t i = 0; i < RECEIVER_COUNT; i++)
        receivers->all[i] = (struct receiver){&kinds[i], addresses[i], settings->patience_ms,
                                              .endpoint.arena = arena};

    /* The variables describe the command under `run`. Any other report they label only to send it.
     */
    deployment_complete(&receivers->deployment, &settings->deployment, arena);
    if (lenient || receivers_want(receivers, NULL))
        standard_complete_deployment(&receivers->deployment, arena);

    struct receiver *sentry = &receivers->all[RECEIVER_SENTRY];
    struct receiver *otlp = &receivers->all[RECEIVER_OTLP];
    if (sentry->address && !open_sentry(sentry, &receivers->deployment, error) &&
        !go_without(sentry, lenient, error))
        return false;
    if (otlp->address && !open_otlp(otlp, settings->otlp_headers, error) &&
        !go_without(otlp, lenient, error))
        return false;
#ifdef INQUEST_STATIC
    if (sentry->address || otlp->address)
        complain("this static build has no HTTP; keep reports with --save, and give them to "
                 "`inquest send` of a full build");
#endif
    return true;
}

static bool receiver_wants(const struct receiver *receiver, const char *saved_name)
{
    return receiver->address && !saved_name_is_sent(saved_name, receiver->kind->name);
}

bool receivers_want(const struct receivers *receivers, const char *saved_name)
{
    array_for_each (receiver, receivers->all)
        if (receiver_wants(receiver, saved_name))
            return true;
    return false;
}

void receivers_add_deliveries(struct receivers *receivers, delivery_list *deliveries,
                              const struct report *report, struct slice json,
                              const char *saved_name)
{
    struct event event = event_of(report, json);
    array_for_each (receiver, receivers->all) {
        const struct receiver_kind *kind = receiver->kind;
        if (receiver_wants(receiver, saved_name))
            kind->pack(deliveries_add(deliveries, kind->name, kind->carry, receiver), receiver,
                       &event);
    }
}

bool receivers_mark_sent(const delivery_list *deliveries, struct saved_file *file,
                         struct error *error)
{
    array_for_each (kind, kinds)
        vector_for_each (delivery, deliveries)
            if (delivery->arrived && string_equals(delivery->name, kind->name) &&
                !saved_file_mark_sent(file, kind->name, error))
                return false;
    return true;
}
