#include "report/json.h"

#include "base/text.h"
#include "report/fields.h"

#include <inttypes.h>
#include <stdio.h>

json_t *json_text(const char *text)
{
    json_t *string = json_string(text);
    if (string || !text)
        return string;
    AUTO_BUFFER struct buffer repaired = {0};
    utf8_add_repaired(&repaired, slice_of(text));
    return json_string(buffer_string(&repaired));
}

json_t *json_address(uint64_t address)
{
    char text[sizeof "0xffffffffffffffff"];
    snprintf(text, sizeof text, "0x%" PRIx64, address);
    return json_string_nocheck(text);
}

/* Sets a member whose name came from the target, and so may not be UTF-8. */
static void set_foreign_member(json_t *object, const char *name, json_t *value)
{
    AUTO_JSON json_t *key = json_text(name);
    json_object_set_new_nocheck(object, json_string_value(key), value);
}

static json_t *texts_to_json(const string_list *texts)
{
    json_t *array = json_array();
    vector_for_each (text, texts)
        json_array_append_new(array, json_text(*text));
    return array;
}

static json_t *pairs_to_json(const pair_list *pairs)
{
    json_t *object = json_object();
    vector_for_each (pair, pairs)
        set_foreign_member(object, pair->name, json_text(pair->value));
    return object;
}

static json_t *registers_to_json(const register_list *registers)
{
    json_t *object = json_object();
    vector_for_each (known, registers)
        set_foreign_member(object, known->name, json_address(known->value));
    return object;
}

static json_t *records_to_json(const struct record *record, const any_vector *vector)
{
    json_t *array = json_array();
    for (size_t i = 0; i < vector->count; i++)
        json_array_append_new(array, record_to_json(record, vector->items + i * record->size));
    return array;
}

/* The value of a field that field_is_known(). */
static json_t *field_to_json(const struct field *field, const void *member)
{
    const struct number *number = member;
    switch (field->type) {
    case FIELD_TEXT:
        return json_text(*(const char *const *)member);
    case FIELD_FLAG:
        return json_true();
    case FIELD_INTEGER:
        return json_integer(*(const int64_t *)member);
    case FIELD_NUMBER:
        return json_integer((json_int_t)MIN(number->value, INT64_MAX));
    case FIELD_ADDRESS:
        return json_address(number->value);
    case FIELD_CHOICE:
        return json_string_nocheck(field->choices[*(const unsigned *)member]);
    case FIELD_TEXTS:
        return texts_to_json(member);
    case FIELD_PAIRS:
        return pairs_to_json(member);
    case FIELD_REGISTERS:
        return registers_to_json(member);
    case FIELD_RECORD:
        return record_to_json(field->record, member);
    case FIELD_RECORDS:
        return records_to_json(field->record, member);
    }
    return NULL;
}

json_t *record_to_json(const struct record *record, const void *object)
{
    json_t *json = json_object();
    record_for_each (field, record)
        if (field_is_known(field, object))
            json_object_set_new_nocheck(json, field->name,
                                        field_to_json(field, FIELD_IN(void, object, field)));
    return json;
}

static int add_piece(const char *piece, size_t size, void *out)
{
    buffer_add_bytes(out, piece, size);
    return 0;
}

void json_write_line(struct buffer *out, const json_t *json)
{
    json_dump_callback(json, add_piece, out, JSON_COMPACT);
    buffer_add_char(out, '\n');
}

void report_write_json(struct buffer *out, const struct report *report)
{
    AUTO_JSON json_t *json = record_to_json(&report_record, report);
    json_write_line(out, json);
}
