/*
 * A server that takes reports over HTTP: where it is, when to try again, and when to leave it in
 * peace. What one forked worker learns about a rate limit or a dead server holds for all of them.
 */
#pragma once

#include "deliver/http.h"

#include <stdatomic.h>

/* Monotonic times, in shared memory. */
struct endpoint_pauses {
    _Atomic int64_t limited_until, attachments_limited_until, down_until;
};

struct endpoint {
    struct http_server server;
    const char *host; /* for messages: the rest of the URL may be secret */
    /*
     * Applies a protocol's own rules to any reply, and returns whether the server has the report.
     * It leaves in `remark` a warning, or the reason that the server gave for its refusal.
     */
    bool (*heed)(struct endpoint *endpoint, const struct http_reply *reply, struct error *remark);
    struct endpoint_pauses *pauses;
    struct arena *arena; /* set it before opening */
};

/* Call these before forking; an endpoint lasts as long as the process. */
bool endpoint_open_sentry(struct endpoint *endpoint, const char *dsn, struct error *error);
bool endpoint_open_otlp(struct endpoint *endpoint, const char *address, struct error *error);

/* The name and the value must hold no control character. */
void endpoint_add_header(struct endpoint *endpoint, const char *name, const char *value);

/* Tries until the deadline, as far as the server's replies allow. */
bool endpoint_send(struct endpoint *endpoint, struct slice body, int64_t deadline,
                   struct error *error);

bool endpoint_takes_attachments(const struct endpoint *endpoint);

/* For the protocols. */

enum { HTTP_TOO_MANY_REQUESTS = 429 };

static inline bool status_is_success(long status)
{
    return status / 100 == 2;
}

/* "https://" "key@" "host:443" "/path" "?query", with the delimiters as shown. */
struct url {
    struct slice scheme, user_info, host, path, query;
};

/* Takes http and https only, and drops a fragment, and slashes at the end of the path. */
bool url_parse(const char *text, struct url *url);

/* Makes a pause last at least this much longer. */
void pause_extend(_Atomic int64_t *until, int64_t duration_ms);
