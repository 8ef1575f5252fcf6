#include "report/fields.h"

bool field_is_known(const struct field *field, const void *object)
{
    switch (field->type) {
    case FIELD_TEXT:
        return *FIELD_IN(const char *, object, field) != NULL;
    case FIELD_FLAG:
        return *FIELD_IN(bool, object, field);
    case FIELD_INTEGER:
        return *FIELD_IN(int64_t, object, field) != 0;
    case FIELD_NUMBER:
    case FIELD_ADDRESS:
        return FIELD_IN(struct number, object, field)->known;
    case FIELD_CHOICE:
        return *FIELD_IN(unsigned, object, field) != 0;
    case FIELD_RECORD:
        return record_is_known(field->record, FIELD_IN(void, object, field));
    case FIELD_TEXTS:
    case FIELD_PAIRS:
    case FIELD_REGISTERS:
    case FIELD_RECORDS:
        return FIELD_IN(any_vector, object, field)->count > 0;
    }
    return false;
}

bool record_is_known(const struct record *record, const void *object)
{
    record_for_each (field, record)
        if (field_is_known(field, object))
            return true;
    return false;
}
