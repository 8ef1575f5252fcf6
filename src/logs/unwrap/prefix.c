#include "logs/unwrap/prefix.h"

#include "logs/unwrap/shape.h"

bool prefix_is_delimiter(char c)
{
    return c && strchr(":]|>)`\"'", c);
}

char prefix_field_closer(const struct prefix_field *field)
{
    char last = field->model.data[field->model.size - 1];
    return (char)(prefix_is_delimiter(last) || field->glued ? last : '\0');
}

static bool field_take(const struct prefix_field *field, bool last, struct slice *text,
                       uint64_t *identity)
{
    struct slice rest = *text;
    uint64_t hash = *identity;
    if (!shape_take(&rest, field->model, &hash))
        return false;
    if (!slice_skip(&rest, " ") && rest.size > 0 && !field->glued &&
        !(last && prefix_field_closer(field)))
        return false;
    *text = rest;
    *identity = field->counts ? *identity : hash;
    return true;
}

/* Takes a field that differs from the model, but could stand in its place. */
static bool field_take_alike(const struct prefix_field *field, struct slice *text)
{
    struct slice rest = *text, word = shape_take_field(&rest);
    char closer = prefix_field_closer(field);
    if (word.size == 0 || shape_has_clock(word) < shape_has_clock(field->model))
        return false;
    bool closes_alike = !field->glued && (!closer || word.data[word.size - 1] == closer);
    if (!closes_alike && (field->any || !shape_begins_alike(word, field->model)))
        return false;
    *text = rest;
    return true;
}

uint64_t prefix_identity(const struct prefix *prefix, size_t count)
{
    uint64_t identity = 0;
    for (size_t i = 0; i < count; i++) {
        struct slice model = prefix->fields[i].model;
        if (!prefix->fields[i].any)
            field_take(&prefix->fields[i], true, &model, &identity);
    }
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
    for (size_t i = 0; i < prefix->count; i++) {
        const char closer[] = {prefix_field_closer(&prefix->fields[i]), '\0'};
        while (closer[0] == '|' && slice_drop_suffix(&text, closer))
            text = slice_trim_end(text);
        if (closer[0] == '"' || closer[0] == '\'') {
            slice_drop_suffix(&text, ",");
            slice_drop_suffix(&text, closer);
        } else if (slice_contains(prefix->fields[i].model, "`")) {
            slice_drop_suffix(&text, "`");
        }
    }
    return slice_trim_end(text);
}
