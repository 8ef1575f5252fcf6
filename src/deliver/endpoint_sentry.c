/* Sentry's side of HTTP: the DSN, and rate limits by category. */
#include "base/clock.h"
#include "base/memory.h"
#include "deliver/endpoint.h"

/* What a 429 that names no time means. */
enum { USUAL_PAUSE_MS = MINUTE_MS };

/* "60:error;attachment:organization", where the seconds may have a fraction. */
static void heed_rate_limit(struct endpoint_pauses *pauses, struct slice limit)
{
    uint64_t seconds;
    if (!slice_take_decimal(&limit, &seconds))
        return;
    int64_t duration = ((int64_t)MIN(seconds, INT32_MAX) + slice_skip(&limit, ".")) * SECOND_MS;

    struct slice categories = slice_before(slice_after(limit, ":"), ":");
    if (categories.size == 0)
        pause_extend(&pauses->limited_until, duration);
    for (struct slice category; slice_take_field(&categories, ';', &category);) {
        if (slice_is(category, "error"))
            pause_extend(&pauses->limited_until, duration);
        else if (slice_is(category, "attachment"))
            pause_extend(&pauses->attachments_limited_until, duration);
    }
}

/* Limits come with any reply, a success too. */
static void heed_sentry(struct endpoint *endpoint, const struct http_reply *reply,
                        UNUSED struct error *error)
{
    struct slice limits = http_reply_header(reply, "X-Sentry-Rate-Limits");
    if (limits.size == 0 && reply->status == HTTP_TOO_MANY_REQUESTS)
        pause_extend(&endpoint->pauses->limited_until, reply->retry_after_ms ?: USUAL_PAUSE_MS);
    for (struct slice limit; slice_take_field(&limits, ',', &limit);)
        heed_rate_limit(endpoint->pauses, slice_trim(limit));
}

/* scheme://KEY[:SECRET]@host[/path]/PROJECT */
bool endpoint_open_sentry(struct endpoint *endpoint, const char *dsn, struct error *error)
{
    struct url url;
    if (!url_parse(dsn, &url) || !slice_drop_suffix(&url.user_info, "@") ||
        slice_before(url.user_info, ":").size == 0 || url.path.size == 0)
        return error_set(error, "a DSN such as https://KEY@sentry.example.com/PROJECT");

    struct arena *arena = &endpoint->arena;
    struct slice prefix = slice_head(url.path, slice_find_last(url.path, "/"));
    struct slice secret = slice_after(url.user_info, ":");
    endpoint->host = arena_slice(arena, url.host);
    endpoint->url = arena_format(arena, "%.*s%s%.*s/api%.*s/envelope/", SLICE_ARGUMENTS(url.scheme),
                                 endpoint->host, SLICE_ARGUMENTS(prefix),
                                 SLICE_ARGUMENTS(slice_from(url.path, prefix.size)));
    vector_append(arena, &endpoint->headers, "Content-Type: application/x-sentry-envelope");
    vector_append(arena, &endpoint->headers,
                  arena_format(arena,
                               "X-Sentry-Auth: Sentry sentry_version=7, sentry_key=%.*s, "
                               "sentry_client=inquest/" INQUEST_VERSION "%s%.*s",
                               SLICE_ARGUMENTS(slice_before(url.user_info, ":")),
                               secret.size ? ", sentry_secret=" : "", SLICE_ARGUMENTS(secret)));
    endpoint->heed = heed_sentry;
    endpoint->pauses = shared_new(struct endpoint_pauses);
    return true;
}
