/*
 * A JSON document of any size and indentation. Jansson loads only whole values, so lists of
 * objects, and whatever is large, are entered here, and it gets their parts. Text around the
 * document, and what follows any damage to it, goes on as plain lines.
 */
#include "base/memory.h"
#include "logs/exports/layout.h"
#include "logs/records/json_entries.h"
#include "logs/window.h"

enum { LARGEST_LOADED = 256 * KIB, DEPTH_LIMIT = 16, GATHERED_LIMIT = 2 * LOG_LINE_LIMIT };

/* An object or a list that has been entered. */
struct level {
    json_t *value; /* the parts of it that held no entries */
    json_t *key;   /* of the member whose value comes next */
    struct json_scope scope;
    uint64_t line;
    size_t found_before, gathered_before;
};

struct document {
    struct level levels[DEPTH_LIMIT];
    size_t depth, gathered;
    size_t found;
    bool needed; /* some entry was not a line of its own */
};

struct extent {
    size_t size; /* 0 if the text ends first */
    bool has_list_of_values, has_newline;
};

static bool is_opening(char c)
{
    return c == '{' || c == '[';
}

static bool is_in_scalar(char c)
{
    return char_is_alphanumeric(c) || c == '-' || c == '+' || c == '.';
}

/* Where the value at the front of the text ends. Whether it is sound is for Jansson to say. */
static struct extent measure(struct slice text)
{
    struct extent extent = {0};
    if (!is_opening(text.data[0]) && text.data[0] != '"') {
        size_t size = slice_take_while(&text, is_in_scalar).size;
        extent.size = text.size > 0 ? MAX(size, 1) : 0;
        return extent;
    }
    bool in_string = false;
    char previous = '\0';
    for (size_t i = 0, depth = 0; i < text.size && !extent.size; i++) {
        char c = text.data[i];
        extent.has_newline |= c == '\n';
        if (in_string) {
            i += c == '\\';
            in_string = c != '"' && c != '\n';
        } else if (!char_is_space(c)) {
            in_string = c == '"';
            extent.has_list_of_values |= previous == '[' && is_opening(c);
            depth += is_opening(c);
            depth -= c == '}' || c == ']';
            previous = c;
        }
        if (!in_string && depth == 0)
            extent.size = i + 1;
    }
    return extent;
}

static void add_entry(void *batch, const struct log_entry *entry)
{
    batch_add(batch, entry);
}

static struct level *innermost(struct document *document)
{
    return document->depth > 0 ? &document->levels[document->depth - 1] : NULL;
}

static struct json_scope next_scope(struct document *document)
{
    const struct level *level = innermost(document);
    if (!level)
        return (struct json_scope){0};
    return json_is_object(level->value) ? json_scope_within(level->value, level->scope)
                                        : level->scope;
}

/* Gives a value to what holds it, which may turn out to be an entry, or to describe some. */
static void gather(struct document *document, json_t *value, size_t size)
{
    struct level *level = innermost(document);
    AUTO_JSON json_t *key = level ? TAKE(level->key) : NULL;
    if (!level || !value || document->gathered + size > GATHERED_LIMIT)
        return;
    if (key)
        json_object_set(level->value, json_string_value(key), value);
    else if (json_is_string(value))
        json_array_append(level->value, value);
    else
        return;
    document->gathered += size + 128; /* about what Jansson adds */
}

static size_t find_entries(struct document *document, const json_t *value, struct json_scope scope,
                           struct batch *batch)
{
    size_t count = json_find_entries(value, scope, (struct entry_sink){add_entry, batch});
    document->found += count;
    document->needed |= count > 0 && document->depth > 0;
    return count;
}

static void enter(struct document *document, struct slice *text, uint64_t line)
{
    struct level level = {
        .value = text->data[0] == '{' ? json_object() : json_array(),
        .scope = next_scope(document),
        .line = line,
        .found_before = document->found,
        .gathered_before = document->gathered,
    };
    document->levels[document->depth++] = level;
    *text = slice_from(*text, 1);
}

static void leave(struct document *document, struct batch *batch)
{
    struct level *level = &document->levels[--document->depth];
    AUTO_JSON json_t *value = level->value;
    json_decref(level->key);
    size_t size = document->gathered - level->gathered_before;
    document->gathered = level->gathered_before;

    uint64_t line = EXCHANGE(batch->line, level->line);
    bool used = document->found > level->found_before;
    if (!used && find_entries(document, value, level->scope, batch) > 0) {
        used = true;
        document->needed |= line != level->line;
    }
    batch->line = line;
    gather(document, used ? NULL : value, size);
}

static void document_finish(void *reader, struct batch *batch)
{
    struct document *document = reader;
    while (document->depth > 0)
        leave(document, batch);
}

/* A row, or the names of the columns, makes sense only whole. */
static bool is_loaded_whole(const struct level *level, struct slice text, struct extent extent)
{
    bool is_row = text.data[0] == '[' && json_is_array(level->value);
    return extent.size > 0 &&
           (!extent.has_list_of_values || is_row ||
            slice_is_any(slice_of(json_string_value(level->key)), WORDS("columns", "fields")));
}

static bool is_separator(char c)
{
    return char_is_space(c) || c == ',' || c == ':';
}

static bool take_inside(struct document *document, struct slice *text, bool last,
                        struct batch *batch)
{
    if (slice_take_while(text, is_separator).size > 0)
        return true;
    if (slice_skip(text, "}") || slice_skip(text, "]")) {
        leave(document, batch);
        return true;
    }
    struct level *level = innermost(document);
    bool compound = is_opening(text->data[0]);
    size_t limit = compound ? LARGEST_LOADED : LOG_LINE_LIMIT;
    struct extent extent = measure(slice_head(*text, limit));
    if (!extent.size && !last && text->size < limit && !extent.has_list_of_values)
        return false;

    AUTO_JSON json_t *value = is_loaded_whole(level, *text, extent)
                                  ? json_load_logged(slice_head(*text, extent.size))
                                  : NULL;
    bool wants_key = json_is_object(level->value) && !level->key;
    if (!value && compound && !wants_key && document->depth < DEPTH_LIMIT) {
        enter(document, text, batch->line);
    } else if (!value || (wants_key && !json_is_string(value))) {
        document_finish(document, batch);
    } else {
        *text = slice_from(*text, extent.size);
        if (wants_key)
            level->key = TAKE(value);
        else if (compound && find_entries(document, value, next_scope(document), batch) > 0)
            gather(document, NULL, 0);
        else
            gather(document, value, extent.size);
    }
    return true;
}

/* Not "[12:00:01] started", nor "{id} was not found". */
static bool looks_like_json(struct slice text)
{
    char first = slice_at(text, 0);
    text = slice_from(text, 1);
    slice_skip_spaces(&text);
    return first == '{' ? slice_at(text, 0) == '"' : first == '[' && is_opening(slice_at(text, 0));
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static bool take_outside(struct document *document, struct slice *text, bool last,
                         struct batch *batch)
{
    struct slice start = *text, line;
    slice_take_while(&start, is_blank);
    if (!last && is_opening(slice_at(start, 0)) && slice_trim_end(start).size == 1 &&
        text->size < LARGEST_LOADED)
        return false;
    if (looks_like_json(start)) {
        struct extent extent = measure(slice_head(start, LARGEST_LOADED));
        if (!extent.size && !last && start.size < LARGEST_LOADED)
            return false;
        AUTO_JSON json_t *value = json_load_logged(slice_head(start, extent.size));
        if (value && !extent.has_list_of_values &&
            find_entries(document, value, (struct json_scope){0}, batch) > 0) {
            document->needed |= extent.has_newline;
            *text = slice_from(start, extent.size);
            return true;
        }
        /* A document without entries may be a report in itself, and has to stay as it is. */
        if (value && !json_find_entries(value, (struct json_scope){0}, (struct entry_sink){0})) {
            batch_add_line(batch, slice_head(start, extent.size));
            *text = slice_from(start, extent.size);
        } else {
            *text = start;
            enter(document, text, batch->line);
        }
        return true;
    }
    if (!layout_take_line(text, last, &line))
        return false;
    if (slice_trim(line).size > 0 && !slice_is(slice_trim(line), ","))
        batch_add_line(batch, line);
    return true;
}

static bool document_take(void *reader, struct slice *text, bool last, struct batch *batch)
{
    struct document *document = reader;
    return document->depth > 0 ? take_inside(document, text, last, batch)
                               : take_outside(document, text, last, batch);
}

static void document_close(void *reader)
{
    struct document *document = reader;
    for (size_t i = 0; i < document->depth; i++) {
        json_decref(document->levels[i].value);
        json_decref(document->levels[i].key);
    }
    free(document);
}

static bool has_json_line(struct slice sample)
{
    slice_skip(&sample, "\ufeff");
    do {
        slice_skip_spaces(&sample);
        if (looks_like_json(sample))
            return true;
    } while (slice_skip_past(&sample, "\n"));
    return false;
}

static void *document_open(struct slice sample)
{
    if (!has_json_line(sample))
        return NULL;
    struct document trial = {0};
    AUTO(batch_free) struct batch batch = {0};
    layout_read(&json_layout, &trial, sample, true, &batch);
    /* A notebook's first output may be far down. */
    bool is_notebook = slice_starts_with(slice_trim(slice_after(sample, "{")), "\"cells\"");
    return trial.needed || is_notebook ? heap_new(struct document) : NULL;
}

const struct layout json_layout = {
    .name = "a JSON document",
    .open = document_open,
    .take = document_take,
    .finish = document_finish,
    .close = document_close,
    .sorted = true,
};
