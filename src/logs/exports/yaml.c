/*
 * YAML, as `gcloud logging read` and `aws logs --output yaml` print it. Each document is loaded by
 * itself, and one that is damaged or holds no entries goes on as plain lines.
 */
#include "base/memory.h"
#include "logs/exports/layout.h"
#include "logs/records/json_entries.h"
#include "logs/records/yaml_value.h"
#include "logs/table.h"

enum { TITLE_LINES = 8, LINES_TRIED = 200, LARGEST_LOADED = 2 * MIB };

struct documents {
    size_t plain; /* how many of the next bytes are to go on as they are */
};

/* "key: value", or "key:" before a block. */
static bool take_key(struct slice *line, struct slice *key)
{
    *key = slice_take_while(line, char_is_word);
    return char_is_letter(slice_at(*key, 0)) && slice_skip(line, ":") &&
           (line->size == 0 || slice_skip_spaces(line));
}

/* Whether lines of YAML begin here, and have a message and a time before any other text comes. */
static bool begins_entries(struct slice text)
{
    struct log_entry entry = {0};
    struct slice line, key;
    for (size_t tried = 0; tried < LINES_TRIED && slice_take_field(&text, '\n', &line); tried++) {
        line = slice_trim_end(line);
        bool nested = slice_skip(&line, "- ") || slice_skip_spaces(&line);
        if (take_key(&line, &key)) {
            slice_skip(&line, "'");
            entry_add_field(&entry, entry_field_named(key), line);
        } else if (!nested && (key.size > 0 || !slice_is_any(line, WORDS("", "---")))) {
            return false;
        }
        if (entry.message_rank && entry.time_rank)
            return true;
    }
    return false;
}

static void *documents_open(struct slice sample)
{
    slice_skip(&sample, "\ufeff");
    for (size_t line = 0; line < TITLE_LINES; line++, sample = slice_after(sample, "\n"))
        if (slice_starts_with_any(sample, WORDS("---", "events:")) && begins_entries(sample))
            return heap_new(struct documents);
    return NULL;
}

static void add_entry(void *batch, const struct log_entry *entry)
{
    batch_add(batch, entry);
}

static void note_marker(void *found, const struct log_entry *entry)
{
    *(bool *)found |= table_find_marker(entry->message) != SLICE_NOT_FOUND;
}

/* False if the text may say something that is in no entry: many a crash reads as YAML's keys. */
static bool read_document(struct slice text, struct batch *batch)
{
    AUTO_JSON json_t *value = yaml_value_load(text);
    struct json_scope needs_time = {.nested = true};
    if (table_find_marker(text) != SLICE_NOT_FOUND) {
        bool is_in_entry = false;
        json_find_entries(value, needs_time, (struct entry_sink){note_marker, &is_in_entry});
        if (!is_in_entry)
            return false;
    }
    return json_find_entries(value, needs_time, (struct entry_sink){add_entry, batch}) > 0 ||
           json_is_object(value);
}

static bool documents_take(void *reader, struct slice *text, bool last, struct batch *batch)
{
    struct documents *documents = reader;
    if (documents->plain == 0) {
        size_t end = slice_find(*text, "\n---");
        if (end == SLICE_NOT_FOUND && !last && text->size < LARGEST_LOADED)
            return false;
        struct slice document = end == SLICE_NOT_FOUND ? *text : slice_head(*text, end + 1);
        if (document.size < LARGEST_LOADED && read_document(document, batch)) {
            *text = slice_from(*text, document.size);
            return true;
        }
        documents->plain = document.size;
    }
    struct slice line;
    if (!layout_take_line(text, last, &line))
        return false;
    documents->plain -= MIN(documents->plain, line.size + 1);
    batch_add_line(batch, line);
    return true;
}

const struct layout yaml_layout = {
    .name = "YAML",
    .open = documents_open,
    .prepare = yaml_value_prepare,
    .take = documents_take,
    .close = free,
    .sorted = true,
};
