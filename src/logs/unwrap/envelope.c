#include "logs/unwrap/envelope.h"

#include "base/clock.h"
#include "base/hash.h"
#include "logs/unwrap/shape.h"
#include "report/json.h"

static const char *const message_keys[] = {
    "log",  "MESSAGE", "message", "msg",      "textPayload", "short_message", "Output",
    "line", "body",    "content", "@message", "_raw",        "text",
};
static const char *const nesting_keys[] = {"jsonPayload", "_source", "fields", "kubernetes"};
static const char *const time_keys[] = {"time", "timestamp", "@timestamp", "ts", "Time"};
static const char *const writer_keys[] = {
    "stream",       "_PID",         "_HOSTNAME",      "SYSLOG_IDENTIFIER",
    "CONTAINER_ID", "container_id", "container_name", "container",
    "pod_name",     "pod",          "logStreamName",  "host",
    "hostname",     "pid",
};

static const json_t *record_get(const json_t *record, const char *key)
{
    const json_t *value = json_object_get(record, key);
    for (size_t i = 0; !value && i < COUNT_OF(nesting_keys); i++)
        value = json_object_get(json_object_get(record, nesting_keys[i]), key);
    return value;
}

static bool record_add_message(const json_t *record, struct buffer *message)
{
    array_for_each (key, message_keys) {
        const json_t *value = record_get(record, *key);
        if (json_is_string(value)) {
            buffer_add_bytes(message, json_string_value(value), json_string_length(value));
            return true;
        }
        /* journald writes a message with colours or other control characters as bytes. */
        if (json_is_integer(json_array_get(value, 0))) {
            for (size_t i = 0; i < json_array_size(value); i++)
                buffer_add_char(message, (char)json_integer_value(json_array_get(value, i)));
            return true;
        }
    }
    return false;
}

static uint64_t record_writer(const json_t *record)
{
    uint64_t hash = 0;
    array_for_each (key, writer_keys) {
        const json_t *value = record_get(record, *key);
        if (value)
            hash = hash_string(hash_number(hash, (uint64_t)json_integer_value(value)),
                               json_string_value(value));
    }
    return hash;
}

static int64_t record_time(const json_t *record)
{
    int64_t time;
    array_for_each (key, time_keys) {
        const char *text = json_string_value(record_get(record, *key));
        if (text && clock_parse(text, &time))
            return time;
    }
    struct slice journal = slice_of(json_string_value(record_get(record, "__REALTIME_TIMESTAMP")));
    return slice_take_signed(&journal, &time) ? time / 1000 : 0;
}

static json_t *record_parse(struct slice text)
{
    return json_loadb(text.data, text.size, JSON_ALLOW_NUL, NULL);
}

/* One line of a record that was printed over several: "message": "...", */
static json_t *member_parse(struct slice text)
{
    AUTO_BUFFER struct buffer object = {0};
    buffer_format(&object, "{%.*s}", SLICE_ARGUMENTS(text));
    return record_parse(buffer_slice(&object));
}

static bool json_unpack_line(struct slice line, struct buffer *message, struct envelope *envelope)
{
    line = slice_trim(line);
    slice_drop_suffix(&line, ",");
    AUTO_JSON json_t *record = NULL;
    size_t start = 0;
    if (slice_ends_with(line, "}") && (start = slice_find(line, "{")) != SLICE_NOT_FOUND)
        record = record_parse(slice_from(line, start));
    else if (slice_starts_with(line, "\"") && slice_ends_with(line, "\""))
        record = member_parse(line);
    if (!record)
        return false;

    /* What stands before the record, such as a pod's name, is a prefix like any other. */
    size_t before = message->size;
    buffer_add_slice(message, slice_head(line, start));
    if (!record_add_message(record, message)) {
        buffer_truncate(message, before);
        return false;
    }
    *envelope = (struct envelope){record_writer(record), record_time(record)};
    return true;
}

/* time=... level=info msg="...", where the fields before the message remain as its prefix. */
static bool logfmt_unpack(struct slice line, struct buffer *message)
{
    static const char *const keys[] = {" msg=\"", " message=\"", " log=\"", " line=\""};
    array_for_each (key, keys) {
        size_t start = slice_find(line, *key);
        if (start == SLICE_NOT_FOUND || !slice_contains(slice_head(line, start), "="))
            continue;
        struct slice quoted = slice_from(line, start + strlen(*key) - 1);
        AUTO_JSON json_t *text =
            json_loadb(quoted.data, quoted.size, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, NULL);
        if (!text)
            return false;
        buffer_format(message, "%.*s: %s", SLICE_ARGUMENTS(slice_head(line, start)),
                      json_string_value(text));
        return true;
    }
    return false;
}

/* A row of an export: a time first, and the message in quotes last. */
static bool csv_unpack(struct slice line, struct buffer *message)
{
    struct slice time = slice_before(line, ","), text = line;
    slice_skip(&time, "\"");
    if (!char_is_digit(slice_at(time, 0)) || !shape_has_clock(time) ||
        !slice_drop_suffix(&text, "\""))
        return false;
    /* Quotes within the field are doubled, so it opens where a run of them has odd length. */
    size_t start = text.size, run = 0;
    for (; start > 0 && (text.data[start - 1] == '"' || run % 2 == 0); start--)
        run = text.data[start - 1] == '"' ? run + 1 : 0;
    if (start == 0 || text.data[start - 1] != ',')
        return false;

    buffer_add_slice(message, slice_head(text, start));
    text = slice_from(text, start + 1);
    for (struct slice before; slice_take_until(&text, "\"\"", &before);)
        buffer_format(message, "%.*s\"", SLICE_ARGUMENTS(before));
    buffer_add_slice(message, text);
    return true;
}

bool envelope_unpack(struct slice line, struct buffer *message, struct envelope *envelope)
{
    return json_unpack_line(line, message, envelope) ||
           (memchr(line.data, '"', line.size) &&
            (logfmt_unpack(line, message) || csv_unpack(line, message)));
}
