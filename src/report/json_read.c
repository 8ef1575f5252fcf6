#include "report/json.h"

#include "report/fields.h"
#include "report/upgrade.h"

#include <inttypes.h>

static bool expect(bool satisfied, const char *expected, struct error *error)
{
    return satisfied || error_set(error, "expected %s", expected);
}

static bool read_text(struct arena *arena, const json_t *json, const char **text,
                      struct error *error)
{
    *text = arena_string(arena, json_string_value(json));
    return expect(*text, "a string", error);
}

static bool read_address(const json_t *json, uint64_t *address, struct error *error)
{
    struct slice text = slice_of(json_string_value(json));
    return expect(slice_take_hex(&text, address) && text.size == 0, "a string in hex", error);
}

/* A word that only a later version knows reads as unknown. */
static bool read_choice(const struct field *field, const json_t *json, unsigned *choice,
                        struct error *error)
{
    for (unsigned value = 1; value < field->choice_count; value++)
        if (string_equals(field->choices[value], json_string_value(json)))
            *choice = value;
    return expect(json_is_string(json), "a string", error);
}

static bool read_texts(struct arena *arena, const json_t *json, string_list *texts,
                       struct error *error)
{
    for (size_t i = 0; i < json_array_size(json); i++)
        if (!read_text(arena, json_array_get(json, i), vector_push(arena, texts), error))
            return false;
    return expect(json_is_array(json), "an array", error);
}

static bool read_pairs(struct arena *arena, const json_t *json, pair_list *pairs,
                       struct error *error)
{
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)json, name, value) {
        struct pair *pair = vector_push(arena, pairs);
        pair->name = arena_string(arena, name);
        if (!read_text(arena, value, &pair->value, error))
            return false;
    }
    return expect(json_is_object(json), "an object", error);
}

static bool read_registers(struct arena *arena, const json_t *json, register_list *registers,
                           struct error *error)
{
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)json, name, value) {
        struct register_value *known = vector_push(arena, registers);
        known->name = arena_string(arena, name);
        if (!read_address(value, &known->value, error))
            return false;
    }
    return expect(json_is_object(json), "an object", error);
}

static bool read_records(struct arena *arena, const struct record *record, const json_t *json,
                         any_vector *vector, struct error *error)
{
    vector->count = vector->capacity = json_array_size(json);
    vector->items = arena_array(arena, vector->count, record->size);
    for (size_t i = 0; i < vector->count; i++)
        if (!record_from_json(arena, record, vector->items + i * record->size,
                              json_array_get(json, i), error))
            return error_add_context(error, "item %zu", i + 1);
    return expect(json_is_array(json), "an array", error);
}

static bool read_field(struct arena *arena, const struct field *field, const json_t *json,
                       void *member, struct error *error)
{
    struct number *number = member;
    switch (field->type) {
    case FIELD_TEXT:
        return read_text(arena, json, member, error);
    case FIELD_FLAG:
        *(bool *)member = json_is_true(json);
        return expect(json_is_boolean(json), "true or false", error);
    case FIELD_INTEGER:
        *(int64_t *)member = json_integer_value(json);
        return expect(json_is_integer(json), "a whole number", error);
    case FIELD_NUMBER:
        *number = KNOWN((uint64_t)json_integer_value(json));
        return expect(json_is_integer(json) && json_integer_value(json) >= 0, "a count", error);
    case FIELD_ADDRESS:
        number->known = true;
        return read_address(json, &number->value, error);
    case FIELD_CHOICE:
        return read_choice(field, json, member, error);
    case FIELD_TEXTS:
        return read_texts(arena, json, member, error);
    case FIELD_PAIRS:
        return read_pairs(arena, json, member, error);
    case FIELD_REGISTERS:
        return read_registers(arena, json, member, error);
    case FIELD_RECORD:
        return record_from_json(arena, field->record, member, json, error);
    case FIELD_RECORDS:
        return read_records(arena, field->record, json, member, error);
    }
    return false;
}

static const struct field *record_find_field(const struct record *record, const char *name)
{
    record_for_each (field, record)
        if (field->name[0] == name[0] && string_equals(field->name, name))
            return field;
    return NULL;
}

bool record_from_json(struct arena *arena, const struct record *record, void *object,
                      const json_t *json, struct error *error)
{
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)json, name, value) {
        const struct field *field = record_find_field(record, name);
        if (field && !json_is_null(value) &&
            !read_field(arena, field, value, FIELD_IN(void, object, field), error))
            return error_add_context(error, "%s", name);
    }
    return expect(json_is_object(json), "an object", error);
}

static bool check_version(const json_t *json, struct error *error)
{
    int64_t schema = json_integer_value(json_object_get(json, "schema"));
    if (schema < 1 || !json_object_get(json, "kind"))
        return error_set(error, "this JSON is not a report of inquest's");
    if (schema > REPORT_SCHEMA)
        return error_set(error, "the report has schema %" PRId64 ", which needs a newer inquest",
                         schema);
    return true;
}

struct report *report_from_json(const json_t *json, struct error *error)
{
    if (!check_version(json, error))
        return NULL;
    AUTO_REPORT struct report *report = report_new(KIND_DUMP, NULL);
    report->revision = 0;
    if (!record_from_json(&report->arena, &report_record, report, json, error)) {
        error_add_context(error, "damaged report");
        return NULL;
    }
    report_upgrade(report);
    return TAKE(report);
}

/* While this is set, Jansson's tree goes there, which saves a malloc and a free for each node. */
static __thread struct arena *tree_arena;

static void *allocate_node(size_t size)
{
    return tree_arena ? arena_array(tree_arena, 1, size) : malloc(size);
}

static void free_node(void *node)
{
    if (!tree_arena)
        free(node);
}

__attribute__((constructor)) static void hook_allocation(void)
{
    json_set_alloc_funcs(allocate_node, free_node);
}

struct report *report_read_json(struct slice text, struct error *error)
{
    json_error_t syntax;
    AUTO_ARENA struct arena arena = {0};
    tree_arena = &arena;
    const json_t *json = json_loadb(text.data, text.size, 0, &syntax);
    tree_arena = NULL;
    if (!json) {
        error_set(error, "damaged report: %s at byte %d", syntax.text, syntax.position);
        return NULL;
    }
    return report_from_json(json, error);
}
