/* OpenTelemetry's side of HTTP: the path for logs, refusals, and partial success. */
#include "base/cstring.h"
#include "base/memory.h"
#include "deliver/endpoint.h"

#include <jansson.h>

/* A record that a collector rejects in a success must not be sent again, so that is a warning. */
static bool heed_otlp(struct endpoint *endpoint, const struct http_reply *reply,
                      struct error *remark)
{
    pause_extend(&endpoint->pauses->limited_until, reply->retry_after_ms);

    json_auto_t *answer = json_loads(buffer_string(&reply->body), 0, NULL);
    if (!status_is_success(reply->status))
        return error_set(remark, "%s", json_string_value(json_object_get(answer, "message")) ?: "");

    const json_t *partial = json_object_get(answer, "partialSuccess");
    const json_t *rejected = json_object_get(partial, "rejectedLogRecords");
    if (json_integer_value(rejected) > 0 || !string_is_any(json_string_value(rejected), "", "0"))
        error_set(remark, "%s rejected the report for good: %s", endpoint->host,
                  json_string_value(json_object_get(partial, "errorMessage")) ?: "no reason given");
    return true;
}

bool endpoint_open_otlp(struct endpoint *endpoint, const char *address, struct error *error)
{
    struct url url;
    if (!url_parse(address, &url))
        return error_set(error, "a URL such as http://localhost:4318");

    struct arena *arena = endpoint->arena;
    endpoint->host = arena_slice(arena, url.host);
    endpoint->server.url = arena_format(
        arena, "%.*s%s%.*s", SLICE_ARGUMENTS(slice_between(address, url.path.data + url.path.size)),
        slice_ends_with(url.path, "/logs") ? "" : "/v1/logs", SLICE_ARGUMENTS(url.query));
    endpoint_add_header(endpoint, "Content-Type", "application/json");
    endpoint->heed = heed_otlp;
    endpoint->pauses = shared_new(struct endpoint_pauses);
    return true;
}
