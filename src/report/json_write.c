/*
 * Writes straight from the field tables. Building Jansson's tree first would cost several times
 * the whole capture of a process with thousands of threads.
 */
#include "report/json.h"

#include "base/text.h"
#include "report/fields.h"

#include <inttypes.h>

static bool needs_no_escape(char c)
{
    return char_is_printable(c) && c != '"' && c != '\\';
}

/*
 * Controls are escaped even where JSON allows them, since a terminal may show this too. JSON cannot
 * hold a byte that is not UTF-8, so it gets the four characters that the text shows: \xe9.
 */
static void write_text(struct buffer *out, const char *text)
{
    struct slice rest = slice_of(text);
    buffer_add_char(out, '"');
    for (;;) {
        buffer_add_slice(out, slice_take_while(&rest, needs_no_escape));
        if (rest.size == 0)
            break;
        uint8_t byte = (uint8_t)rest.data[0];
        uint32_t character = utf8_take(&rest);
        if (character == UTF8_INVALID)
            buffer_format(out, "\\\\x%02x", byte);
        else if (character == '"' || character == '\\')
            buffer_format(out, "\\%c", (char)character);
        else if (character == '\n' || character == '\t')
            buffer_add(out, character == '\n' ? "\\n" : "\\t");
        else if (character_is_control(character))
            buffer_format(out, "\\u%04" PRIx32, character);
        else
            utf8_add(out, character);
    }
    buffer_add_char(out, '"');
}

static void write_address(struct buffer *out, uint64_t address)
{
    buffer_format(out, "\"0x%" PRIx64 "\"", address);
}

/* Every value is followed by a comma, which the closing bracket then takes the place of. */
static void write_closing(struct buffer *out, char bracket)
{
    buffer_truncate(out, out->size - (out->data[out->size - 1] == ','));
    buffer_add_char(out, bracket);
}

static void write_key(struct buffer *out, const char *name)
{
    write_text(out, name);
    buffer_add_char(out, ':');
}

static void write_item(struct buffer *out, const struct field *field, const void *list,
                       size_t index)
{
    if (field->type == FIELD_TEXTS) {
        write_text(out, ((const string_list *)list)->items[index]);
    } else if (field->type == FIELD_PAIRS) {
        const struct pair *pair = &((const pair_list *)list)->items[index];
        write_key(out, pair->name);
        write_text(out, pair->value);
    } else if (field->type == FIELD_REGISTERS) {
        const struct register_value *known = &((const register_list *)list)->items[index];
        write_key(out, known->name);
        write_address(out, known->value);
    } else {
        record_write_json(out, field->record,
                          ((const any_vector *)list)->items + index * field->record->size);
    }
}

static void write_list(struct buffer *out, const struct field *field, const any_vector *list)
{
    bool named = field->type == FIELD_PAIRS || field->type == FIELD_REGISTERS;
    buffer_add_char(out, named ? '{' : '[');
    for (size_t i = 0; i < list->count; i++) {
        write_item(out, field, list, i);
        buffer_add_char(out, ',');
    }
    write_closing(out, named ? '}' : ']');
}

static void write_value(struct buffer *out, const struct field *field, const void *member)
{
    const struct number *number = member;
    switch (field->type) {
    case FIELD_TEXT:
        return write_text(out, *(const char *const *)member);
    case FIELD_FLAG:
        return buffer_add(out, "true");
    case FIELD_INTEGER:
        return buffer_format(out, "%" PRId64, *(const int64_t *)member);
    case FIELD_NUMBER:
        return buffer_format(out, "%" PRIu64, MIN(number->value, INT64_MAX));
    case FIELD_ADDRESS:
        return write_address(out, number->value);
    case FIELD_CHOICE:
        return write_text(out, field->choices[*(const unsigned *)member]);
    case FIELD_RECORD:
        return record_write_json(out, field->record, member);
    default:
        return write_list(out, field, member);
    }
}

void record_write_members(struct buffer *out, const struct record *record, const void *object)
{
    record_for_each (field, record) {
        if (field_is_known(field, object)) {
            write_key(out, field->name);
            write_value(out, field, FIELD_IN(void, object, field));
            buffer_add_char(out, ',');
        }
    }
}

void record_write_json(struct buffer *out, const struct record *record, const void *object)
{
    buffer_add_char(out, '{');
    record_write_members(out, record, object);
    write_closing(out, '}');
}

void report_write_json(struct buffer *out, const struct report *report)
{
    record_write_json(out, &report_record, report);
    buffer_add_char(out, '\n');
}
