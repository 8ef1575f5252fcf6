#include "logs/parse/document.h"

#define DOCUMENT_SIZE_LIMIT (8 * MIB)

static bool is_part_of_number(char c)
{
    return char_is_digit(c) || c == '-' || c == '+' || c == '.' || c == 'e' || c == 'E';
}

/* The size of the string at the front of the text, with its quotes; 0 if it does not end. */
static size_t measure_string(struct slice text)
{
    for (size_t i = 1; i < text.size; i += text.data[i] == '\\' ? 2 : 1)
        if (text.data[i] == '"')
            return i + 1;
    return 0;
}

static void mark_whole(struct document *document)
{
    document->whole = document->end;
    document->whole.size = document->text.size;
}

/* Returns whether the document goes on after the character. */
static bool add_character(struct document *document, char c)
{
    struct document_place *end = &document->end;
    if (c == ',')
        mark_whole(document);
    buffer_add_char(&document->text, c);
    if (c == '{' || c == '[') {
        if (end->depth == DOCUMENT_DEPTH_LIMIT)
            return false;
        end->closers[end->depth++] = c == '{' ? '}' : ']';
    } else if ((c == '}' || c == ']') && end->depth > 0) {
        end->depth--;
        mark_whole(document);
    }
    return end->depth > 0;
}

bool document_add(struct document *document, struct slice line)
{
    while (line.size > 0) {
        char c = line.data[0];
        if (c == '"') {
            size_t size = measure_string(line);
            if (size == 0)
                return false;
            buffer_add_slice(&document->text, slice_head(line, size));
            line = slice_from(line, size);
        } else if (char_is_digit(c) || c == '-') {
            struct slice number = slice_take_while(&line, is_part_of_number);
            buffer_format(&document->text, "\"%.*s\"", SLICE_ARGUMENTS(number));
        } else if (add_character(document, c)) {
            line = slice_from(line, 1);
        } else {
            return false;
        }
    }
    return document->text.size < DOCUMENT_SIZE_LIMIT;
}

json_t *document_parse(struct document *document, bool *was_cut)
{
    const struct document_place *whole = &document->whole;
    *was_cut = whole->depth > 0;
    buffer_truncate(&document->text, whole->size);
    for (size_t depth = whole->depth; depth > 0; depth--)
        buffer_add_char(&document->text, whole->closers[depth - 1]);
    return json_loadb(buffer_string(&document->text), document->text.size, 0, NULL);
}

void document_free(struct document *document)
{
    buffer_free(&document->text);
}

static bool could_be_json(struct slice line)
{
    return slice_starts_with_any(line, WORDS("{", "}", "[", "]", "\"", ",", "null"));
}

json_t *document_read(struct log_reader *reader, const char *lead, struct slice start,
                      struct report *report)
{
    AUTO(document_free) struct document document = {0};
    bool wants_more = document_add(&document, slice_of(lead)) && document_add(&document, start);
    for (const struct log_line *line; wants_more && (line = log_next(reader));) {
        if (!could_be_json(line->text))
            continue;
        wants_more = document_add(&document, line->text);
        log_keep(reader, line);
    }
    return document_parse(&document, &report->source.truncated);
}

struct slice document_text(const json_t *object, const char *key)
{
    return slice_of(json_string_value(json_object_get(object, key)));
}

struct number document_number(const json_t *object, const char *key)
{
    struct slice digits = document_text(object, key);
    struct number number = {0};
    number.known = slice_take_decimal(&digits, &number.value);
    return number;
}

struct number document_address(const json_t *object, const char *key)
{
    struct slice digits = document_text(object, key);
    struct number number = {0};
    number.known = slice_take_hex(&digits, &number.value);
    return number;
}
