/* Sentry's side of HTTP: the DSN, and rate limits by category. */
#include "base/clock.h"
#include "base/memory.h"
#include "deliver/endpoint.h"

#include <jansson.h>

/* What a 429 that names no time means. */
enum { USUAL_PAUSE_MS = MINUTE_MS };

/*
 * "60:error;attachment:organization", where the seconds may have a fraction. Returns whether the
 * limit lets events through.
 */
static bool heed_rate_limit(struct endpoint_pauses *pauses, struct slice limit)
{
    uint64_t seconds;
    if (!slice_take_decimal(&limit, &seconds))
        return false;
    int64_t duration = ((int64_t)MIN(seconds, INT32_MAX) + slice_skip(&limit, ".")) * SECOND_MS;

    struct slice categories = slice_before(slice_after(limit, ":"), ":");
    bool stops_events = categories.size == 0;
    for (struct slice category; slice_take_field(&categories, ';', &category);) {
        stops_events |= slice_is(category, "error");
        if (slice_is_any(category, WORDS("attachment", "attachment_item")))
            pause_extend(&pauses->attachments_limited_until, duration);
    }
    if (stops_events)
        pause_extend(&pauses->limited_until, duration);
    return !stops_events;
}

static void read_reason(const struct http_reply *reply, struct error *remark)
{
    json_auto_t *answer = json_loads(buffer_string(&reply->body), 0, NULL);
    struct slice reason = http_reply_header(reply, "X-Sentry-Error");
    if (reason.size == 0)
        reason = slice_of(json_string_value(json_object_get(answer, "detail")));
    error_set(remark, "%.*s", SLICE_ARGUMENTS(reason));
}

/*
 * Limits come with any reply, a success too. Sentry also answers 429 when it has dropped only the
 * attachment, and has kept the event.
 */
static bool heed_sentry(struct endpoint *endpoint, const struct http_reply *reply,
                        struct error *remark)
{
    struct slice limits = http_reply_header(reply, "X-Sentry-Rate-Limits");
    bool limited = reply->status == HTTP_TOO_MANY_REQUESTS;
    if (limited && limits.size == 0)
        pause_extend(&endpoint->pauses->limited_until, reply->retry_after_ms ?: USUAL_PAUSE_MS);

    bool events_pass = limits.size > 0;
    for (struct slice limit; slice_take_field(&limits, ',', &limit);)
        events_pass &= heed_rate_limit(endpoint->pauses, slice_trim(limit));
    if (status_is_success(reply->status) || (limited && events_pass))
        return true;
    read_reason(reply, remark);
    return false;
}

/* scheme://KEY[:SECRET]@host[/path]/PROJECT */
bool endpoint_open_sentry(struct endpoint *endpoint, const char *dsn, struct error *error)
{
    struct url url;
    if (!url_parse(dsn, &url) || !slice_drop_suffix(&url.user_info, "@") ||
        slice_before(url.user_info, ":").size == 0 || url.path.size == 0)
        return error_set(error, "a DSN such as https://KEY@sentry.example.com/PROJECT");

    struct arena *arena = endpoint->arena;
    struct slice prefix = slice_head(url.path, slice_find_last(url.path, "/"));
    struct slice secret = slice_after(url.user_info, ":");
    endpoint->host = arena_slice(arena, url.host);
    endpoint->server.url = arena_format(
        arena, "%.*s%s%.*s/api%.*s/envelope/", SLICE_ARGUMENTS(url.scheme), endpoint->host,
        SLICE_ARGUMENTS(prefix), SLICE_ARGUMENTS(slice_from(url.path, prefix.size)));
    endpoint_add_header(endpoint, "Content-Type", "application/x-sentry-envelope");
    endpoint_add_header(endpoint, "X-Sentry-Auth",
                        arena_format(arena,
                                     "Sentry sentry_version=7, sentry_key=%.*s, "
                                     "sentry_client=inquest/" INQUEST_VERSION "%s%.*s",
                                     SLICE_ARGUMENTS(slice_before(url.user_info, ":")),
                                     secret.size ? ", sentry_secret=" : "",
                                     SLICE_ARGUMENTS(secret)));
    endpoint->heed = heed_sentry;
    endpoint->pauses = shared_new(struct endpoint_pauses);
    return true;
}
