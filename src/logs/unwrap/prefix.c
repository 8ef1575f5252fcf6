#include "logs/unwrap/prefix.h"

#include "base/hash.h"
#include "logs/unwrap/shape.h"

bool prefix_is_delimiter(char c)
{
    return c == ':' || c == ']' || c == '|' || c == '>' || c == ')' || c == '`' || c == '"' ||
           c == '\'';
}

char prefix_field_closer(const struct prefix_field *field)
{
    char last = field->model.data[field->model.size - 1];
    return (char)(prefix_is_delimiter(last) || field->glued ? last : '\0');
}

void prefix_field_set_model(struct prefix_field *field, struct slice model)
{
    field->model = model;
    field->identity = 0;
    shape_take(&model, field->model, &field->identity);
}

/* Most fields are the same on every line, and need no closer look. */
static bool take_model(const struct prefix_field *field, struct slice *text, uint64_t *identity)
{
    struct slice model = field->model;
    if (slice_at(*text, 0) != model.data[0] ||
        !slice_equals(slice_head(*text, model.size), model) ||
        (char_is_alphanumeric(model.data[model.size - 1]) &&
         char_is_alphanumeric(slice_at(*text, model.size))))
        return shape_take(text, model, identity);
    *text = slice_from(*text, model.size);
    *identity = field->identity;
    return true;
}

static uint64_t identity_add(uint64_t identity, const struct prefix_field *field, uint64_t own)
{
    return field->counts || !own ? identity : hash_number(identity, own);
}

static bool field_take(const struct prefix_field *field, bool last, struct slice *text,
                       uint64_t *identity)
{
    struct slice rest = *text;
    uint64_t own = 0;
    if (!take_model(field, &rest, &own))
        return false;
    if (!slice_skip(&rest, " ") && rest.size > 0 && !field->glued &&
        !(last && prefix_field_closer(field)))
        return false;
    *text = rest;
    *identity = identity_add(*identity, field, own);
    return true;
}

/* Takes a field that differs from the model, but could stand in its place. */
static bool field_take_alike(const struct prefix_field *field, struct slice *text)
{
    struct slice rest = *text, word = shape_take_field(&rest);
    char closer = prefix_field_closer(field);
    if (word.size == 0)
        return false;
    bool closes_alike = !field->glued && (!closer || word.data[word.size - 1] == closer);
    if (!closes_alike && (field->any || !shape_begins_alike(word, field->model)))
        return false;
    if (shape_has_clock(field->model) && !shape_has_clock(word))
        return false;
    *text = rest;
    return true;
}

uint64_t prefix_identity(const struct prefix *prefix, size_t count)
{
    uint64_t identity = 0;
    for (size_t i = 0; i < count; i++)
        if (!prefix->fields[i].any)
            identity = identity_add(identity, &prefix->fields[i], prefix->fields[i].identity);
    return identity;
}

struct prefix_match prefix_match(const struct prefix *prefix, const struct queued_line *line)
{
    const struct prefix_match foreign = {.fit = PREFIX_FOREIGN};
    if (line->envelope.writer != prefix->writer && line->envelope.writer && prefix->writer)
        return foreign;

    struct prefix_match match = {.fit = PREFIX_ABSENT};
    struct slice rest = line->text;
    size_t present = 0;
    for (size_t i = 0; i < prefix->count; i++) {
        const struct prefix_field *field = &prefix->fields[i];
        uint64_t identity = match.identity;
        bool same = !field->any && field_take(field, i + 1 == prefix->count, &rest, &identity);
        /* A look-alike counts only for what follows it, or if it ends in a delimiter. */
        if (!same && !field->any && i + 1 == prefix->count && !prefix_field_closer(field))
            break;
        if (!same && !field_take_alike(field, &rest))
            break;
        if (present == i && (same || field->any)) {
            match = (struct prefix_match){PREFIX_ABSENT, line->text.size - rest.size, identity};
            present++;
        } else if (same || prefix_field_closer(field)) {
            return foreign; /* more than a bare word vouches for it */
        }
    }
    if (present == prefix->count)
        match.fit = PREFIX_PRESENT;
    else if (present > 0 && match.identity != prefix_identity(prefix, present))
        return foreign;
    return match;
}

struct slice prefix_drop_suffix(const struct prefix *prefix, struct slice text)
{
    if (prefix->suffix.size > 0)
        slice_drop_suffix(&text, prefix->suffix.data);
    char last = slice_at(text, text.size - 1);
    for (size_t i = 0; i < prefix->count && (last == ',' || prefix_is_delimiter(last)); i++) {
        const char closer[] = {prefix_field_closer(&prefix->fields[i]), '\0'};
        while (closer[0] == '|' && slice_drop_suffix(&text, closer))
            text = slice_trim_end(text);
        if (closer[0] == '"' || closer[0] == '\'') {
            slice_drop_suffix(&text, ",");
            slice_drop_suffix(&text, closer);
        } else if (slice_ends_with(text, "`") && slice_contains(prefix->fields[i].model, "`")) {
            text.size--;
        }
    }
    return slice_trim_end(text);
}
