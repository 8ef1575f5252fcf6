#include "logs/saved.h"

#include "report/fields.h"
#include "report/json.h"

enum { BLOCK = 128 * KIB, DOCUMENT_LIMIT = 256 * MIB };

/* Finds where each object at the top ends, which takes much less than parsing it. */
struct splitter {
    const struct scan_listener *listener;
    struct buffer text;
    size_t start, next; /* of the current object, and of what is yet to be looked at */
    size_t depth;
    bool in_string, escaped;
    bool lost; /* after damage, until a line starts with an object */
    uint64_t line, start_line;
};

static bool is_opening_punctuation(char c)
{
    return c == '[' || char_is_space(c);
}

bool saved_detect(struct slice head)
{
    struct slice rest = head, key;
    slice_skip(&rest, "\ufeff");
    slice_take_while(&rest, is_opening_punctuation);
    if (!slice_skip(&rest, "{"))
        return false;
    slice_skip_spaces(&rest);
    if (!slice_skip(&rest, "\"") || !slice_take_until(&rest, "\"", &key))
        return false;
    if (slice_is_any(key, WORDS("schema", "diagnosis")))
        return slice_contains_any(head, WORDS("\"kind\"", "\"cause\""));
    record_for_each (field, &report_record)
        if (slice_is(key, field->name))
            return slice_contains(head, "\"kind\"") && slice_contains(head, "\"schema\"") &&
                   slice_contains_any(head, WORDS("\"source\"", "\"threads\""));
    return false;
}

static void splitter_give_up(struct splitter *splitter, struct error *error)
{
    error_add_context(error, "the report at line %ju", (uintmax_t)splitter->start_line);
    splitter->listener->warn(splitter->listener->context, error->message);
    splitter->depth = 0;
    splitter->in_string = splitter->escaped = false;
}

static void splitter_lose(struct splitter *splitter, const char *cause)
{
    struct error error;
    error_set(&error, "%s", cause);
    splitter_give_up(splitter, &error);
    splitter->lost = true;
}

static bool splitter_deliver(struct splitter *splitter)
{
    struct error error;
    const char *text = splitter->text.data;
    struct report *report =
        report_read_json(slice_between(text + splitter->start, text + splitter->next), &error);
    if (report)
        return splitter->listener->found(splitter->listener->context, report);
    splitter_give_up(splitter, &error);
    return true;
}

/* Returns whether the byte closes an object at the top. */
static bool splitter_take(struct splitter *splitter, char c, char previous)
{
    bool starts_line = c == '{' && previous == '\n';
    splitter->line += c == '\n';
    if (splitter->depth > 0 && (starts_line || (c == '\n' && splitter->in_string)))
        splitter_lose(splitter, "it is cut short");
    splitter->lost &= !starts_line;

    if (splitter->in_string) {
        splitter->in_string = c != '"' || splitter->escaped;
        splitter->escaped = c == '\\' && !splitter->escaped;
    } else if (c == '"') {
        splitter->in_string = splitter->depth > 0;
    } else if (c == '{' && !splitter->lost && splitter->depth++ == 0) {
        splitter->start = splitter->next - 1;
        splitter->start_line = splitter->line;
    } else if (c == '}' && splitter->depth > 0) {
        return --splitter->depth == 0;
    }
    return false;
}

void saved_read(struct stream *stream, const struct scan_listener *listener)
{
    struct splitter splitter = {.listener = listener, .line = 1};
    struct buffer *text = &splitter.text;
    bool going = true;
    char previous = '\n';
    for (ssize_t count; going && (count = stream_read(stream, buffer_reserve(text, BLOCK), BLOCK,
                                                      NO_DEADLINE)) > 0;) {
        buffer_commit(text, (size_t)count);
        while (going && splitter.next < text->size) {
            char c = text->data[splitter.next++];
            if (splitter_take(&splitter, c, EXCHANGE(previous, c)))
                going = splitter_deliver(&splitter);
        }
        if (splitter.depth > 0 && splitter.next - splitter.start > DOCUMENT_LIMIT)
            splitter_lose(&splitter, "it is larger than the limit of 256 MiB");
        size_t done = splitter.depth > 0 ? splitter.start : splitter.next;
        buffer_drop_front(text, done);
        splitter.next -= done;
        splitter.start = 0;
    }
    if (going && splitter.depth > 0)
        splitter_lose(&splitter, "it is cut short");
    buffer_free(text);
}
