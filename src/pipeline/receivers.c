#include "pipeline/receivers.h"

#include "base/clock.h"
#include "deliver/command.h"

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

/* These errors do not quote the address, which holds a key. */
bool receivers_open(struct receivers *receivers, const struct receiver_settings *settings,
                    struct error *error)
{
    const char *addresses[RECEIVER_COUNT] = {
        [RECEIVER_EXEC] = settings->command,
        [RECEIVER_SENTRY] = settings->sentry_dsn,
        [RECEIVER_OTLP] = settings->otlp_url,
    };
    for (size_t i = 0; i < RECEIVER_COUNT; i++)
        receivers->all[i] = (struct receiver){&kinds[i], addresses[i], settings->patience_ms};
    receivers->deployment = settings->deployment;

    struct receiver *sentry = &receivers->all[RECEIVER_SENTRY];
    struct receiver *otlp = &receivers->all[RECEIVER_OTLP];
    if (settings->patience_ms == 0)
        return error_set(error, "--delivery-timeout needs a duration above 0");
    if (sentry->address && !endpoint_open_sentry(&sentry->endpoint, sentry->address, error))
        return error_set(error, "--sentry needs %s", error->message);
    if (otlp->address &&
        !endpoint_open_otlp(&otlp->endpoint, otlp->address, settings->otlp_headers, error))
        return error_set(error, "--otlp needs %s", error->message);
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
    struct event event = event_of(report, json, receivers->deployment);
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
