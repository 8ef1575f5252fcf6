/* A record is its known fields, each after its index plus one, and then a zero. */
#include "report/packed.h"

#include "base/cursor.h"
#include "report/fields.h"

static void pack_number(struct buffer *out, uint64_t number)
{
    char *start = buffer_reserve(out, 2 * sizeof number);
    char *end = start;
    for (; number >= 0x80; number >>= 7)
        *end++ = (char)(number | 0x80);
    *end++ = (char)number;
    buffer_commit(out, (size_t)(end - start));
}

static void pack_text(struct buffer *out, const char *text)
{
    buffer_add_bytes(out, text, strlen(text) + 1);
}

/* The fields whose values are lists, as lists of records. */
static const struct record *item_record(const struct field *field)
{
    struct text_item {
        const char *text;
    };
    static const struct field text_item_fields[] = {FIELD(text_item, text, TEXT, NULL)};
    static const struct field pair_fields[] = {FIELD(pair, name, TEXT, NULL),
                                               FIELD(pair, value, TEXT, NULL)};
    static const struct field register_value_fields[] = {
        FIELD(register_value, name, TEXT, NULL), FIELD(register_value, value, INTEGER, NULL)};
    static const struct record records[] = {[FIELD_TEXTS] = RECORD(text_item),
                                            [FIELD_PAIRS] = RECORD(pair),
                                            [FIELD_REGISTERS] = RECORD(register_value)};
    return field->record ?: &records[field->type];
}

static void pack_record(struct buffer *out, const struct record *record, const void *object);

static void pack_field(struct buffer *out, const struct field *field, const void *member)
{
    const any_vector *list = member;
    switch (field->type) {
    case FIELD_TEXT:
        return pack_text(out, *(const char *const *)member);
    case FIELD_FLAG:
        return;
    case FIELD_INTEGER:
        return pack_number(out, *(const uint64_t *)member);
    case FIELD_NUMBER:
    case FIELD_ADDRESS:
        return pack_number(out, ((const struct number *)member)->value);
    case FIELD_CHOICE:
        return pack_number(out, *(const unsigned *)member);
    case FIELD_RECORD:
        return pack_record(out, field->record, member);
    default:
        pack_number(out, list->count);
        for (size_t i = 0; i < list->count; i++)
            pack_record(out, item_record(field), list->items + i * item_record(field)->size);
    }
}

static void pack_record(struct buffer *out, const struct record *record, const void *object)
{
    record_for_each (field, record) {
        if (field_is_known(field, object)) {
            pack_number(out, (uint64_t)(field - record->fields) + 1);
            pack_field(out, field, FIELD_IN(void, object, field));
        }
    }
    pack_number(out, 0);
}

static void unpack_record(struct arena *arena, struct cursor *in, const struct record *record,
                          void *object);

static void unpack_field(struct arena *arena, struct cursor *in, const struct field *field,
                         void *member)
{
    any_vector *list = member;
    switch (field->type) {
    case FIELD_TEXT:
        *(const char **)member = arena_string(arena, cursor_string(in));
        break;
    case FIELD_FLAG:
        *(bool *)member = true;
        break;
    case FIELD_INTEGER:
        *(uint64_t *)member = cursor_uleb128(in);
        break;
    case FIELD_NUMBER:
    case FIELD_ADDRESS:
        *(struct number *)member = KNOWN(cursor_uleb128(in));
        break;
    case FIELD_CHOICE:
        *(unsigned *)member = (unsigned)cursor_uleb128(in);
        break;
    case FIELD_RECORD:
        unpack_record(arena, in, field->record, member);
        break;
    default:
        list->count = list->capacity = cursor_uleb128(in);
        list->items = arena_array(arena, list->count, item_record(field)->size);
        for (size_t i = 0; i < list->count; i++)
            unpack_record(arena, in, item_record(field),
                          list->items + i * item_record(field)->size);
    }
}

static void unpack_record(struct arena *arena, struct cursor *in, const struct record *record,
                          void *object)
{
    for (uint64_t index; (index = cursor_uleb128(in)) != 0;) {
        const struct field *field = &record->fields[index - 1];
        unpack_field(arena, in, field, FIELD_IN(void, object, field));
    }
}

void report_pack(struct buffer *out, const struct report *report)
{
    pack_record(out, &report_record, report);
}

struct report *report_unpack(struct slice packed)
{
    struct report *report = report_new(KIND_UNKNOWN, NULL);
    struct cursor in = cursor_over(packed.data, packed.size);
    unpack_record(&report->arena, &in, &report_record, report);
    return report;
}
