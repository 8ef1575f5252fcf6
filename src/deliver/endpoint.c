#include "deliver/endpoint.h"

#include "base/clock.h"
#include "deliver/random.h"

enum {
    MOST_ATTEMPTS = 4,
    FIRST_BACKOFF_MS = 100,
    /* After one report has waited in vain, the next ones do not, for this long. */
    DOWN_MS = 30 * SECOND_MS,
};

static bool is_visible(char c)
{
    return char_is_printable(c) && c != ' ';
}

bool url_parse(const char *text, struct url *url)
{
    struct slice rest = slice_of(text), checked = rest;
    slice_take_while(&checked, is_visible);
    if (checked.size > 0 || !(slice_skip(&rest, "https://") || slice_skip(&rest, "http://")))
        return false;
    url->scheme = slice_between(text, rest.data);
    /* With a bare # in a password, the start of that would be taken for the host, and shown. */
    if (slice_contains(slice_after(rest, "#"), "@"))
        return false;
    rest = slice_before(rest, "#");

    struct slice authority = slice_head(rest, strcspn(rest.data, "/?#"));
    size_t at = slice_find_last(authority, "@");
    url->user_info = slice_head(authority, at == SLICE_NOT_FOUND ? 0 : at + 1);
    url->host = slice_from(authority, url->user_info.size);
    rest = slice_from(rest, authority.size);
    url->path = slice_before(rest, "?");
    url->query = slice_from(rest, url->path.size);
    while (slice_ends_with(url->path, "/"))
        url->path.size--;
    return url->host.size > 0;
}

void pause_extend(_Atomic int64_t *until, int64_t duration_ms)
{
    int64_t end = clock_monotonic_ms() + duration_ms;
    for (int64_t seen = *until; seen < end;)
        if (atomic_compare_exchange_weak(until, &seen, end))
            return;
}

void endpoint_add_header(struct endpoint *endpoint, const char *name, const char *value)
{
    /* libcurl takes "Name:" to mean no such header, and "Name;" for an empty one. */
    vector_append(endpoint->arena, &endpoint->server.headers,
                  arena_format(endpoint->arena, "%s%s%s", name, *value ? ": " : ";", value));
}

bool endpoint_takes_attachments(const struct endpoint *endpoint)
{
    return clock_ms_until(endpoint->pauses->attachments_limited_until) == 0;
}

/* OTLP names these four; Sentry's SDKs retry less, but Sentry drops an event that it has seen. */
static bool is_worth_retrying(long status)
{
    return status == HTTP_TOO_MANY_REQUESTS || status == 502 || status == 503 || status == 504;
}

/* What a proxy's login page or a wrong address gives. Neither protocol answers in markup. */
static bool is_web_page(const struct http_reply *reply)
{
    return slice_starts_with(slice_trim(buffer_slice(&reply->body)), "<");
}

enum attempt { ATTEMPT_TAKEN, ATTEMPT_REFUSED, ATTEMPT_AGAIN };

static enum attempt attempt_post(struct endpoint *endpoint, struct slice body, int64_t deadline,
                                 struct error *error)
{
    AUTO_HTTP_REPLY struct http_reply reply = {0};
    enum http_outcome outcome = http_post(&endpoint->server, body, deadline, &reply, error);
    if (outcome != HTTP_REPLIED)
        return outcome == HTTP_UNREACHABLE ? ATTEMPT_AGAIN : ATTEMPT_REFUSED;

    if (status_is_success(reply.status) && is_web_page(&reply)) {
        error_set(error, "it answered with a web page, so the address may be wrong");
        return ATTEMPT_REFUSED;
    }
    struct error remark = {0};
    if (endpoint->heed(endpoint, &reply, &remark)) {
        *error = remark;
        return ATTEMPT_TAKEN;
    }
    error_set(error, "it answered with HTTP status %ld%s%s", reply.status,
              remark.message[0] ? ": " : "", remark.message);
    return is_worth_retrying(reply.status) ? ATTEMPT_AGAIN : ATTEMPT_REFUSED;
}

static bool post_until_taken(struct endpoint *endpoint, struct slice body, int64_t deadline,
                             struct error *error)
{
    struct endpoint_pauses *pauses = endpoint->pauses;
    if (clock_ms_until(pauses->down_until) > 0)
        return error_set(error, "it failed a moment ago");

    int64_t next = 0;
    for (int attempts = 0; attempts < MOST_ATTEMPTS && next < deadline; attempts++) {
        if (pauses->limited_until >= deadline)
            return error_set(error, "it has asked for a pause (a rate limit)");
        clock_sleep_ms(clock_ms_until(MAX(next, pauses->limited_until)));
        enum attempt attempt = attempt_post(endpoint, body, deadline, error);
        if (attempt != ATTEMPT_AGAIN)
            return attempt == ATTEMPT_TAKEN;
        /* The jitter keeps a fleet that failed together from trying again together. */
        uint32_t backoff = FIRST_BACKOFF_MS << attempts;
        next = clock_monotonic_ms() + backoff / 2 + random_number() % backoff;
    }
    pause_extend(&pauses->down_until, DOWN_MS);
    return false;
}

bool endpoint_send(struct endpoint *endpoint, struct slice body, int64_t deadline,
                   struct error *error)
{
    return post_until_taken(endpoint, body, deadline, error) ||
           error_add_context(error, "cannot send the report to %s", endpoint->host);
}
