/* OpenTelemetry's side of HTTP: the path for logs, extra headers, and partial success. */
#include "base/cstring.h"
#include "base/memory.h"
#include "deliver/endpoint.h"

#include <jansson.h>

/* A record that a collector rejects in a success must not be sent again, so that is a warning. */
static void heed_otlp(struct endpoint *endpoint, const struct http_reply *reply,
                      struct error *error)
{
    pause_extend(&endpoint->pauses->limited_until, reply->retry_after_ms);

    json_auto_t *answer = json_loads(buffer_string(&reply->body), 0, NULL);
    const json_t *partial = json_object_get(answer, "partialSuccess");
    const json_t *rejected = json_object_get(partial, "rejectedLogRecords");
    if (json_integer_value(rejected) > 0 || !string_is_any(json_string_value(rejected), "", "0"))
        error_set(error, "%s rejected the report for good: %s", endpoint->host,
                  json_string_value(json_object_get(partial, "errorMessage")) ?: "no reason given");
}

/* Undoes percent-encoding. Fails on what could end the header and start another. */
static bool add_decoded(struct buffer *out, struct slice text)
{
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        if (c == '%' && char_is_hex(slice_at(text, i + 1)) && char_is_hex(slice_at(text, i + 2))) {
            c = (char)(char_hex_value(text.data[i + 1]) << 4 | char_hex_value(text.data[i + 2]));
            i += 2;
        }
        if (!char_is_printable(c))
            return false;
        buffer_add_char(out, c);
    }
    return text.size > 0;
}

static bool add_headers(struct endpoint *endpoint, struct slice list)
{
    for (struct slice value, name; slice_take_field(&list, ',', &value);) {
        AUTO_BUFFER struct buffer line = {0};
        if (!slice_take_until(&value, "=", &name) || !add_decoded(&line, slice_trim(name)))
            return false;
        buffer_add(&line, ": ");
        if (!add_decoded(&line, slice_trim(value)))
            return false;
        vector_append(&endpoint->arena, &endpoint->headers,
                      arena_string(&endpoint->arena, line.data));
    }
    return true;
}

bool endpoint_open_otlp(struct endpoint *endpoint, const char *address, const char *headers,
                        struct error *error)
{
    struct url url;
    if (!url_parse(address, &url))
        return error_set(error, "a URL such as http://localhost:4318");
    if (!add_headers(endpoint, slice_of(headers)))
        return error_set(error, "headers in the form name=value,name=value");

    struct arena *arena = &endpoint->arena;
    endpoint->host = arena_slice(arena, url.host);
    endpoint->url = arena_format(
        arena, "%.*s%s%.*s", SLICE_ARGUMENTS(slice_between(address, url.path.data + url.path.size)),
        slice_ends_with(url.path, "/logs") ? "" : "/v1/logs", SLICE_ARGUMENTS(url.query));
    vector_append(arena, &endpoint->headers, "Content-Type: application/json");
    endpoint->heed = heed_otlp;
    endpoint->pauses = shared_new(struct endpoint_pauses);
    return true;
}
