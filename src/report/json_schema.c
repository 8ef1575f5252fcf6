/* The JSON Schema, made from the same tables as the JSON itself. */
#include "report/json.h"

#include "report/fields.h"

static json_t *object_schema(json_t *definitions, const struct record *record);

static json_t *typed(const char *type)
{
    return json_pack("{ss}", "type", type);
}

static json_t *address_schema(void)
{
    return json_pack("{ss ss}", "type", "string", "pattern", "^0x[0-9a-f]+$");
}

static json_t *array_of(json_t *items)
{
    return json_pack("{ss so}", "type", "array", "items", items);
}

static json_t *object_of(json_t *values)
{
    return json_pack("{ss so}", "type", "object", "additionalProperties", values);
}

static json_t *choice_schema(const struct field *field)
{
    json_t *words = json_array();
    for (size_t value = 1; value < field->choice_count; value++)
        json_array_append_new(words, json_string(field->choices[value]));
    return json_pack("{so}", "enum", words);
}

static json_t *reference_to(json_t *definitions, const struct record *record)
{
    if (!json_object_get(definitions, record->name))
        json_object_set_new(definitions, record->name, object_schema(definitions, record));
    return json_pack("{ss+}", "$ref", "#/$defs/", record->name);
}

static json_t *field_schema(json_t *definitions, const struct field *field)
{
    switch (field->type) {
    case FIELD_TEXT:
        return typed("string");
    case FIELD_FLAG:
        return typed("boolean");
    case FIELD_INTEGER:
    case FIELD_NUMBER:
        return typed("integer");
    case FIELD_ADDRESS:
        return address_schema();
    case FIELD_CHOICE:
        return choice_schema(field);
    case FIELD_TEXTS:
        return array_of(typed("string"));
    case FIELD_PAIRS:
        return object_of(typed("string"));
    case FIELD_REGISTERS:
        return object_of(address_schema());
    case FIELD_RECORD:
        return reference_to(definitions, field->record);
    case FIELD_RECORDS:
        return array_of(reference_to(definitions, field->record));
    }
    return NULL;
}

static json_t *object_schema(json_t *definitions, const struct record *record)
{
    json_t *properties = json_object();
    record_for_each (field, record) {
        json_t *schema = json_pack("{ss}", "description", field->description);
        json_object_update_new(schema, field_schema(definitions, field));
        json_object_set_new(properties, field->name, schema);
    }
    return json_pack("{ss so}", "type", "object", "properties", properties);
}

json_t *record_json_schema(const struct record *record, const char *title)
{
    json_t *definitions = json_object();
    json_t *schema = json_pack("{ss ss}", "$schema", "https://json-schema.org/draft/2020-12/schema",
                               "title", title);
    json_object_update_new(schema, object_schema(definitions, record));
    json_object_set_new(schema, "$defs", definitions);
    return schema;
}

json_t *report_json_schema(void)
{
    json_t *schema = record_json_schema(&report_record, "An inquest report");
    json_object_set_new(schema, "required", json_pack("[sss]", "schema", "kind", "diagnosis"));
    return schema;
}
