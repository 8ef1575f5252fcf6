/*
 * The journal with a line for each field. `journalctl -o export` ends an entry with a blank line,
 * and gives a value with control characters after its size. `-o verbose` begins an entry with its
 * time and cursor, and indents the fields, and further the later lines of a value.
 */
#include "base/memory.h"
#include "logs/exports/fields.h"
#include "logs/exports/layout.h"
#include "logs/parse/pattern.h"
#include "logs/window.h"

#include <endian.h>

#define FIELD_INDENT "    "

enum { TITLE_LINES = 8 };

struct journal {
    struct fields fields;
    bool in_entry;
    uint64_t skipped; /* how many of the next bytes are a value that is too large, such as a core */
};

static bool is_in_name(char c)
{
    return (c >= 'A' && c <= 'Z') || char_is_digit(c) || c == '_';
}

/* "Wed 2024-05-01 12:00:00.123456 UTC [s=6f1c;i=4d2;b=…]" */
static bool is_heading(struct slice line, struct slice *time)
{
    struct match match;
    if (!pattern_match(line, "%w %s [s=%w;i=%x;b=", &match))
        return false;
    *time = match.text[1];
    return true;
}

static void *journal_open(struct slice sample)
{
    struct slice line, time;
    for (size_t tried = 0; tried < TITLE_LINES && slice_take_field(&sample, '\n', &line); tried++)
        if (slice_starts_with(line, "__REALTIME_TIMESTAMP=") || is_heading(line, &time))
            return heap_new(struct journal);
    return NULL;
}

static void journal_finish(void *reader, struct batch *batch)
{
    struct journal *journal = reader;
    fields_finish(&journal->fields, batch);
    journal->in_entry = false;
}

static void journal_close(void *reader)
{
    struct journal *journal = reader;
    fields_free(&journal->fields);
    free(journal);
}

/* `text` follows the line with the name. False if more of it is needed. */
static bool take_sized_value(struct journal *journal, struct slice name, struct slice *text,
                             bool last, struct batch *batch)
{
    uint64_t size = 0;
    memcpy(&size, text->data, MIN(text->size, sizeof size));
    size = le64toh(size);
    struct slice rest = slice_from(*text, sizeof size);
    if (size < LOG_LINE_LIMIT && rest.size <= size && !last)
        return false;
    if (size < LOG_LINE_LIMIT)
        fields_add(&journal->fields, name, slice_head(rest, size), batch);
    journal->skipped = size + strlen("\n");
    *text = rest;
    return true;
}

/* The same for a value whose later lines stand under its first. */
static bool take_indented_value(struct journal *journal, struct slice name, struct slice first,
                                struct slice *text, bool last, struct batch *batch)
{
    AUTO_BUFFER struct buffer value = {0};
    buffer_add_slice(&value, first);
    for (struct slice line; value.size < LOG_LINE_LIMIT;) {
        if (text->size <= strlen(FIELD_INDENT) && !last)
            return false;
        if (!slice_starts_with(*text, FIELD_INDENT " "))
            break;
        if (!layout_take_line(text, last, &line))
            return false;
        size_t indent = 0;
        while (indent <= strlen(FIELD_INDENT) + name.size && slice_at(line, indent) == ' ')
            indent++;
        buffer_add_char(&value, '\n');
        buffer_add_slice(&value, slice_from(line, indent));
    }
    fields_add(&journal->fields, name, buffer_slice(&value), batch);
    return true;
}

/* A size has a NUL in its high bytes, which tells it from text after a line in capitals. */
static bool may_be_size(struct slice text)
{
    return slice_at(text, sizeof(uint64_t) - 1) == '\0';
}

static bool take_line(struct journal *journal, struct slice *text, bool last, struct batch *batch)
{
    struct slice line, time;
    if (!layout_take_line(text, last, &line))
        return false;
    slice_drop_suffix(&line, "\r");
    struct slice value = line;
    bool indented = slice_skip(&value, FIELD_INDENT);
    struct slice name = slice_take_while(&value, is_in_name);
    journal->in_entry |= slice_is_any(name, WORDS("__CURSOR", "__REALTIME_TIMESTAMP"));

    if (journal->in_entry && name.size > 0 && slice_skip(&value, "=")) {
        if (indented)
            return take_indented_value(journal, name, value, text, last, batch);
        fields_add(&journal->fields, name, value, batch);
        return true;
    }
    if (journal->in_entry && name.size > 0 && value.size == 0 && may_be_size(*text))
        return take_sized_value(journal, name, text, last, batch);

    journal_finish(journal, batch);
    journal->in_entry = is_heading(line, &time);
    if (journal->in_entry)
        fields_add(&journal->fields, SLICE("time"), time, batch);
    else if (line.size > 0)
        batch_add_line(batch, line);
    return true;
}

static bool journal_take(void *reader, struct slice *text, bool last, struct batch *batch)
{
    struct journal *journal = reader;
    size_t skipped = MIN(journal->skipped, text->size);
    struct slice rest = slice_from(*text, skipped);
    journal->skipped -= skipped;
    if (skipped == 0 && !take_line(journal, &rest, last, batch))
        return false;
    *text = rest;
    return true;
}

const struct layout journal_layout = {
    .name = "the journal's fields",
    .open = journal_open,
    .take = journal_take,
    .finish = journal_finish,
    .close = journal_close,
};
