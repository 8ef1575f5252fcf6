#include "logs/records/line.h"

#include "base/hash.h"
#include "logs/parse/pattern.h"
#include "logs/records/csv_row.h"
#include "logs/records/json_entries.h"
#include "logs/unwrap/shape.h"

struct unpacking {
    struct slice lead; /* what stands before the record, such as a pod's name, stays a prefix */
    struct buffer *message;
    struct envelope *envelope;
    bool started;
};

static void add_entry(void *context, const struct log_entry *entry)
{
    struct unpacking *unpacking = context;
    if (EXCHANGE(unpacking->started, true))
        buffer_add_char(unpacking->message, '\n');
    buffer_add_slice(unpacking->message, unpacking->lead);
    buffer_add_slice(unpacking->message, entry->message);
    *unpacking->envelope = entry->envelope;
}

static bool json_line_unpack(struct slice line, struct buffer *message, struct envelope *envelope)
{
    line = slice_trim_end(line);
    slice_drop_suffix(&line, ",");
    size_t start = slice_ends_with(line, "}") ? slice_find(line, "{") : SLICE_NOT_FOUND;
    if (start == SLICE_NOT_FOUND ||
        !slice_starts_with(slice_trim(slice_from(line, start + 1)), "\""))
        return false;
    AUTO_JSON json_t *record = json_load_logged(slice_from(line, start));
    struct unpacking unpacking = {slice_head(line, start), message, envelope};
    slice_skip_spaces(&unpacking.lead);
    return json_find_entries(record, (struct json_scope){0},
                             (struct entry_sink){add_entry, &unpacking}) > 0;
}

/* 2024-05-01T12:00:00.123456789Z stderr P text, where P marks all but a line's last piece. */
static bool container_unpack(struct slice line, struct buffer *message, struct envelope *envelope)
{
    struct slice time, stream, tag;
    if (slice_at(line, strlen("2024-05-01")) != 'T' || !slice_take_field(&line, ' ', &time) ||
        !slice_take_field(&line, ' ', &stream) ||
        !slice_is_any(stream, WORDS("stdout", "stderr")) || !slice_take_field(&line, ' ', &tag) ||
        !slice_is_any(tag, WORDS("F", "P")))
        return false;
    struct log_entry entry = {
        .envelope = {.time = moment_parse(time), .partial = *tag.data == 'P'}};
    entry_add_field(&entry, entry_field_named(SLICE("stream")), stream);
    buffer_add_slice(message, line);
    *envelope = entry.envelope;
    return true;
}

/* 2024-05-01T12:00:00.123456Z 01E text: the job's step, O or E, and "+" where a line goes on. */
static bool gitlab_unpack(struct slice line, struct buffer *message, struct envelope *envelope)
{
    struct slice time;
    if (slice_at(line, strlen("2024-05-01")) != 'T' || !slice_take_field(&line, ' ', &time))
        return false;
    char stream = slice_at(line, 2), gap = slice_at(line, 3);
    if (!char_is_digit(slice_at(line, 0)) || !char_is_hex(slice_at(line, 1)) ||
        (stream != 'O' && stream != 'E') || (gap && gap != ' ' && gap != '+'))
        return false;
    *envelope = (struct envelope){.writer = hash_slice(HASH_START, slice_head(line, 2)),
                                  .time = moment_parse(time),
                                  .stream = stream == 'O' ? STANDARD_OUTPUT : STANDARD_ERROR};
    buffer_add_slice(message, slice_from(line, strlen("01E ")));
    return true;
}

/* [12:00:00]W: text, with a space for the letter on standard output. */
static bool teamcity_unpack(struct slice line, struct buffer *message, struct envelope *envelope)
{
    char status = slice_at(line, strlen("[12:00:00]"));
    if (slice_at(line, strlen("[12:00:00]W")) != ':' || !strchr(" iWEF", status) ||
        !pattern_match(slice_head(line, strlen("[12:00:00]")), "[%d:%d:%d]%$", NULL))
        return false;
    envelope->stream = status == ' ' ? STANDARD_OUTPUT : STANDARD_ERROR;
    buffer_add_slice(message, slice_from(line, strlen("[12:00:00]W:")));
    return true;
}

/* time=... level=info msg="...", where the fields before the message remain as its prefix. */
static bool logfmt_unpack(struct slice line, struct buffer *message)
{
    static const char *const keys[] = {" msg=\"", " message=\"", " log=\"", " line=\""};
    if (!slice_contains(line, "=\""))
        return false;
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

/* A time first, and the message in quotes last. The cells before it remain as its prefix. */
static bool csv_unpack(struct slice line, struct buffer *message)
{
    AUTO_VECTOR csv_row row = {0};
    struct slice rest = line;
    if (!slice_ends_with(line, "\"") || csv_take_row(&rest, ',', &row) != CSV_UNFINISHED ||
        row.count < 2)
        return false;
    AUTO_BUFFER struct buffer room = {0};
    struct slice time = csv_value(row.items[0], &room), last = row.items[row.count - 1];
    if (!char_is_digit(slice_at(time, 0)) || !shape_has_clock(time) || slice_at(last, 0) != '"')
        return false;
    buffer_add_slice(message, slice_between(line.data, last.data));
    buffer_add_slice(message, csv_value(last, &room));
    return true;
}

bool record_line_unpack(struct slice line, struct buffer *message, struct envelope *envelope)
{
    *envelope = (struct envelope){0};
    return container_unpack(line, message, envelope) || gitlab_unpack(line, message, envelope) ||
           teamcity_unpack(line, message, envelope) ||
           (memchr(line.data, '"', line.size) &&
            (json_line_unpack(line, message, envelope) || logfmt_unpack(line, message) ||
             csv_unpack(line, message)));
}
