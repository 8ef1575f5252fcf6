#include "logs/records/json_entries.h"

#include "base/cstring.h"
#include "base/text.h"
#include "logs/table.h"

enum { DEEPEST_FIELD = 3, DEEPEST_ENTRY = 12 };

/* An entry, and the text that had to be made for it. */
struct draft {
    struct log_entry entry;
    struct arena texts;
    struct buffer attached; /* a stack in a field of its own */
};

static void draft_free(struct draft *draft)
{
    arena_free(&draft->texts);
    buffer_free(&draft->attached);
}

static struct slice text_of(const json_t *string)
{
    return json_is_string(string)
               ? (struct slice){json_string_value(string), json_string_length(string)}
               : SLICE("");
}

/* journald writes a message with colours or other control characters as a list of bytes. */
static struct slice bytes_of(struct arena *arena, const json_t *list)
{
    char *bytes = arena_array(arena, json_array_size(list), 1);
    for (size_t i = 0; i < json_array_size(list); i++)
        bytes[i] = (char)json_integer_value(json_array_get(list, i));
    return (struct slice){bytes, json_array_size(list)};
}

static void draft_add_value(struct draft *draft, struct entry_field field, const json_t *value)
{
    /* Elasticsearch puts each of its `fields` in a list, and OpenTelemetry names the type. */
    if (json_array_size(value) == 1 && json_is_string(json_array_get(value, 0)))
        value = json_array_get(value, 0);
    value = json_object_get(value, "stringValue") ?: value;

    struct slice text = text_of(value);
    if (field.role == ENTRY_MESSAGE && json_is_integer(json_array_get(value, 0)))
        text = bytes_of(&draft->texts, value);
    else if (field.role != ENTRY_MESSAGE && json_is_integer(value))
        text = slice_of(arena_format(&draft->texts, "%lld", json_integer_value(value)));
    else if (field.role == ENTRY_TIME && json_is_real(value))
        text = slice_of(arena_format(&draft->texts, "%.6f", json_real_value(value)));
    else if (!json_is_string(value))
        return;
    entry_add_field(&draft->entry, field, text);
}

/* Any other object's "message" is some program's data: an error in a diagnostic report, say. */
static bool holds_payload(const char *key)
{
    return string_is_any(key, "jsonPayload", "_source", "fields", "attributes", "content", "result",
                         "event", "properties", "payload", "message", "log", "body", "data");
}

static void draft_add_members(struct draft *draft, const json_t *object, unsigned depth,
                              bool payload)
{
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)object, key, value) {
        struct entry_field field = entry_field_named(slice_of(key));
        field.rank >>= depth;
        struct slice text = text_of(value);
        if (field.role != ENTRY_OTHER && (payload || field.role == ENTRY_WRITER))
            draft_add_value(draft, field, value);
        else if (memchr(text.data, '\n', text.size) && table_find_marker(text) != SLICE_NOT_FOUND)
            buffer_format(&draft->attached, "\n%.*s", SLICE_ARGUMENTS(text));
        if (json_is_object(value) && depth < DEEPEST_FIELD)
            draft_add_members(draft, value, depth + 1, payload && holds_payload(key));
    }
}

static size_t draft_deliver(struct draft *draft, struct json_scope scope, struct entry_sink sink)
{
    struct log_entry *entry = &draft->entry;
    if (!entry->message_rank)
        return 0;
    entry_finish(entry);
    entry->envelope.writer += scope.writer;
    /* Collectors keep the raw line beside the fields that they took from it. */
    if (draft->attached.size > 0 && table_find_marker(entry->message) == SLICE_NOT_FOUND)
        entry->message = slice_of(arena_format(
            &draft->texts, "%.*s%s", SLICE_ARGUMENTS(entry->message), draft->attached.data));
    if (sink.add)
        sink.add(sink.context, entry);
    return 1;
}

static void add_notebook_text(struct buffer *out, const json_t *text, const char *separator)
{
    buffer_add_slice(out, text_of(text));
    for (size_t i = 0; i < json_array_size(text); i++) {
        buffer_add_slice(out, text_of(json_array_get(text, i)));
        buffer_add(out, separator);
    }
}

static size_t find_in_notebook_output(const json_t *output, struct entry_sink sink)
{
    AUTO_BUFFER struct buffer text = {0};
    add_notebook_text(&text, json_object_get(output, "text"), "");
    add_notebook_text(&text, json_object_get(output, "traceback"), "\n");
    add_notebook_text(&text, json_object_get(json_object_get(output, "data"), "text/plain"), "");

    struct log_entry entry = {.message = buffer_slice(&text)};
    entry_add_field(&entry, entry_field_named(SLICE("stream")),
                    text_of(json_object_get(output, "name")));
    /* A kernel sends what it has every so often, also in the middle of a line. */
    bool whole = slice_drop_suffix(&entry.message, "\n");
    entry.envelope.partial = !whole && json_object_get(output, "text");
    if (sink.add)
        sink.add(sink.context, &entry);
    return 1;
}

/* A list that is one entry: a row, a list of named fields, or a time and a line. */
static void draft_add_row(struct draft *draft, const json_t *row, const json_t *columns)
{
    bool in_table = columns && json_array_size(columns) == json_array_size(row);
    for (size_t i = 0; i < json_array_size(row); i++) {
        const json_t *cell = json_array_get(row, i), *column = json_array_get(columns, i);
        const json_t *name = json_object_get(cell, "field");
        if (name)
            cell = json_object_get(cell, "value");
        else if (in_table)
            name = json_object_get(column, "name") ?: column;
        if (name)
            draft_add_value(draft, entry_field_named(text_of(name)), cell);
    }
    if (draft->entry.message_rank || !json_is_string(json_array_get(row, 0)))
        return;
    draft_add_value(draft, entry_field_named(SLICE("time")), json_array_get(row, 0));
    if (draft->entry.time_rank)
        draft_add_value(draft, entry_field_named(SLICE("line")), json_array_get(row, 1));
}

static struct json_scope scope_of_members(const json_t *object, const struct draft *draft,
                                          struct json_scope outer)
{
    const json_t *columns = json_object_get(object, "columns") ?: json_object_get(object, "fields");
    return (struct json_scope){outer.writer + draft->entry.envelope.writer,
                               json_is_array(columns) ? columns : outer.columns, true};
}

struct json_scope json_scope_within(const json_t *object, struct json_scope outer)
{
    AUTO(draft_free) struct draft draft = {0};
    draft_add_members(&draft, object, 0, false);
    return scope_of_members(object, &draft, outer);
}

static size_t find(const json_t *value, struct json_scope scope, struct entry_sink sink,
                   unsigned depth);

static size_t find_in_array(const json_t *array, struct json_scope scope, struct entry_sink sink,
                            unsigned depth)
{
    AUTO(draft_free) struct draft draft = {0};
    draft_add_row(&draft, array, array == scope.columns ? NULL : scope.columns);
    if (draft.entry.message_rank)
        return draft_deliver(&draft, scope, sink);
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(array); i++)
        count += find(json_array_get(array, i), scope, sink, depth + 1);
    return count;
}

static size_t find_in_object(const json_t *object, struct json_scope scope, struct entry_sink sink,
                             unsigned depth)
{
    if (json_object_get(object, "output_type"))
        return find_in_notebook_output(object, sink);
    AUTO(draft_free) struct draft draft = {0};
    draft_add_members(&draft, object, 0, true);
    if (draft.entry.message_rank && (draft.entry.time_rank || json_object_get(object, "_index")))
        return draft_deliver(&draft, scope, sink);

    size_t count = 0;
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)object, key, member)
        count += find(member, scope_of_members(object, &draft, scope), sink, depth + 1);
    return count > 0 || scope.nested ? count : draft_deliver(&draft, scope, sink);
}

static size_t find(const json_t *value, struct json_scope scope, struct entry_sink sink,
                   unsigned depth)
{
    if (depth > DEEPEST_ENTRY)
        return 0;
    if (json_is_array(value))
        return find_in_array(value, scope, sink, depth);
    return json_is_object(value) ? find_in_object(value, scope, sink, depth) : 0;
}

size_t json_find_entries(const json_t *value, struct json_scope scope, struct entry_sink sink)
{
    return find(value, scope, sink, 0);
}

json_t *json_load_logged(struct slice text)
{
    json_error_t error;
    json_t *value = json_loadb(text.data, text.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, &error);
    if (value || json_error_code(&error) != json_error_invalid_utf8)
        return value;
    AUTO_BUFFER struct buffer spelled = {0};
    while (text.size > 0) {
        uint8_t byte = (uint8_t)text.data[0];
        uint32_t character = utf8_take(&text);
        if (character == UTF8_INVALID)
            buffer_format(&spelled, "\\\\x%02x", byte);
        else
            utf8_add(&spelled, character);
    }
    return json_loadb(spelled.data, spelled.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
}
