#include "logs/prefix.h"

#include "logs/shape.h"

enum {
    LONGEST_PREFIX = 512,
    NEIGHBOURS = 8,   /* the lines whose majority decides */
    FEWEST_ALIKE = 3, /* the lines that must agree where the opening one is no guide */
    LONGEST_SUFFIX = 256,
};

/* The lines around the opening one. */
struct sample {
    struct queue *queue;
    size_t index;
    int64_t deadline;
};

static struct slice slice_copy(struct arena *arena, struct slice text)
{
    return (struct slice){arena_slice(arena, text), text.size};
}

/* After one of these the line's own text may follow without a space. */
static bool is_delimiter(char c)
{
    return c && strchr(":]|>)`\"'", c);
}

static char field_closer(const struct prefix_field *field)
{
    char last = field->model.data[field->model.size - 1];
    return is_delimiter(last) ? last : '\0';
}

static bool field_take(const struct prefix_field *field, bool last, struct slice *text,
                       uint64_t *identity)
{
    struct slice rest = *text;
    uint64_t hash = *identity;
    if (!shape_take(&rest, field->model, &hash))
        return false;
    if (!slice_skip(&rest, " ") && rest.size > 0 && !(last && field_closer(field)))
        return false;
    *text = rest;
    *identity = field->counts ? *identity : hash;
    return true;
}

/* Takes a field that differs from the model, but could stand in its place. */
static bool field_take_alike(const struct prefix_field *field, struct slice *text)
{
    struct slice rest = *text, word = shape_take_field(&rest);
    char closer = field_closer(field);
    if (word.size == 0 || (closer && word.data[word.size - 1] != closer) ||
        shape_has_clock(word) < shape_has_clock(field->model))
        return false;
    *text = rest;
    return true;
}

struct prefix_match prefix_match(const struct prefix *prefix, const struct queued_line *line)
{
    struct prefix_match match = {.fit = PREFIX_PRESENT};
    if (line->envelope.writer != prefix->writer && line->envelope.writer && prefix->writer)
        return (struct prefix_match){.fit = PREFIX_FOREIGN};

    struct slice rest = line->text;
    bool anchored = true; /* more than a bare word vouches for the last field taken */
    for (size_t i = 0; i < prefix->count; i++) {
        const struct prefix_field *field = &prefix->fields[i];
        if (!field->any && field_take(field, i + 1 == prefix->count, &rest, &match.identity)) {
            anchored = true;
        } else if (field_take_alike(field, &rest)) {
            match.fit = field->any ? match.fit : PREFIX_FOREIGN;
            anchored = field->any || field_closer(field);
        } else {
            anchored = false;
            break;
        }
        if (match.fit == PREFIX_PRESENT)
            match.length = line->text.size - rest.size;
    }
    match.fit = anchored ? match.fit : PREFIX_ABSENT;
    return match;
}

/* The line `distance` after the opening one. */
static const struct queued_line *sample_line(const struct sample *sample, size_t distance)
{
    return queue_peek(sample->queue, sample->index + distance, sample->deadline);
}

/* Whether a line nearby has the prefix, and with it the identity if one is given. */
static bool sample_has(const struct sample *sample, const struct prefix *prefix,
                       const uint64_t *identity)
{
    for (size_t distance = 1; distance <= PREFIX_LOOKAHEAD; distance++) {
        const struct queued_line *line = sample_line(sample, distance);
        if (!line)
            break;
        struct prefix_match match = prefix_match(prefix, line);
        if (match.fit == PREFIX_PRESENT && (!identity || match.identity == *identity))
            return true;
    }
    for (size_t distance = 1; distance <= NEIGHBOURS && !identity; distance++) {
        const struct queued_line *line = queue_at(sample->queue, sample->index - distance);
        if (line && prefix_match(prefix, line).fit == PREFIX_PRESENT)
            return true;
    }
    return false;
}

/* Whether three in four of the next lines fit the prefix at least so well. */
static bool sample_mostly(const struct sample *sample, const struct prefix *prefix,
                          enum prefix_fit least)
{
    size_t seen = 0, fitting = 0;
    for (const struct queued_line *line;
         seen < NEIGHBOURS && (line = sample_line(sample, seen + 1)); seen++)
        fitting += prefix_match(prefix, line).fit >= least;
    return seen > 0 && fitting * 4 >= seen * 3;
}

static uint64_t model_identity(const struct prefix *prefix)
{
    uint64_t identity = 0;
    for (size_t i = 0; i < prefix->count; i++) {
        struct slice model = prefix->fields[i].model;
        if (!prefix->fields[i].any)
            field_take(&prefix->fields[i], true, &model, &identity);
    }
    return identity;
}

/* Cuts the last field back to a delimiter: the rest may be half of an unrelated line. */
static bool learn_shorter_field(struct prefix *prefix, const struct sample *sample)
{
    enum { ATTEMPTS = 4 };
    struct slice *model = &prefix->fields[prefix->count - 1].model, whole = *model;
    for (int attempts = 0; attempts < ATTEMPTS && --model->size > 0;) {
        if (!is_delimiter(model->data[model->size - 1]) || char_is_digit(model->data[model->size]))
            continue;
        if (sample_has(sample, prefix, NULL))
            return true;
        attempts++;
    }
    *model = whole;
    return false;
}

/* Adds the field, or as much of it as other lines share. False if no field can follow. */
static bool learn_field(struct prefix *prefix, const struct sample *sample, struct slice model)
{
    struct prefix_field *field = &prefix->fields[prefix->count++];
    *field = (struct prefix_field){.model = model};
    bool whole = sample_has(sample, prefix, NULL);
    if (!whole) {
        field->any = prefix->count > 1;
        if (field->any && field_closer(field) && sample_mostly(sample, prefix, PREFIX_PRESENT))
            return true;
        field->any = false;
    }
    if (whole || learn_shorter_field(prefix, sample)) {
        uint64_t identity = model_identity(prefix);
        field->counts = !sample_has(sample, prefix, &identity);
        return whole;
    }
    field->any = true;
    if (prefix->count > 1 && sample_mostly(sample, prefix, PREFIX_PRESENT))
        return true;
    prefix->count--;
    return false;
}

static void learn_from_opening(struct prefix *prefix, const struct sample *sample,
                               struct slice lead)
{
    while (lead.size > 0 && prefix->count < PREFIX_FIELD_LIMIT) {
        struct slice model = shape_take_field(&lead);
        if (model.size == 0 || !learn_field(prefix, sample, model))
            break;
    }
    /* Any word fits a bare word that varies, so a firmer field has to follow it. */
    while (prefix->count > 0 && prefix->fields[prefix->count - 1].any &&
           !field_closer(&prefix->fields[prefix->count - 1]))
        prefix->count--;
    /* A number alone is what many of a format's own lines begin with. */
    struct slice first = prefix->fields[0].model;
    if (prefix->count == 1 && slice_take_while(&first, char_is_digit).size && first.size == 0 &&
        !sample_mostly(sample, prefix, PREFIX_PRESENT))
        prefix->count = 0;
}

static bool next_lines_agree(const struct sample *sample, const struct prefix *prefix)
{
    for (size_t distance = 2; distance <= 1 + FEWEST_ALIKE; distance++) {
        const struct queued_line *line = sample_line(sample, distance);
        struct prefix_match match = line ? prefix_match(prefix, line) : (struct prefix_match){0};
        if (match.fit != PREFIX_PRESENT || match.identity != model_identity(prefix))
            return false;
    }
    return true;
}

/* The opening line may have lost its prefix, to a carriage return or to a selection that began at
 * the header. Then what the next lines share counts, up to a clock or a delimiter. */
static void learn_from_body(struct prefix *prefix, struct arena *arena, const struct sample *sample)
{
    const struct queued_line *next = sample_line(sample, 1);
    if (!next)
        return;
    struct slice lead = slice_copy(arena, slice_head(next->text, LONGEST_PREFIX));
    size_t firm = 0;
    while (lead.size > 0 && prefix->count < PREFIX_FIELD_LIMIT) {
        struct prefix_field *field = &prefix->fields[prefix->count++];
        *field = (struct prefix_field){.model = shape_take_field(&lead)};
        if (field->model.size == 0 || !next_lines_agree(sample, prefix))
            break;
        char closer = field_closer(field);
        if (shape_has_clock(field->model) || closer == '|' || (closer && firm))
            firm = prefix->count;
    }
    prefix->count = firm;
}

/* Structured loggers end each line with the same fields: app=web pid=7. */
static void learn_suffix(struct prefix *prefix, const struct sample *sample, struct slice line)
{
    struct slice rest = line;
    for (size_t space; (space = slice_find_last(rest, " ")) != SLICE_NOT_FOUND;) {
        if (!slice_contains(slice_from(rest, space), "="))
            return;
        struct slice suffix = slice_between(rest.data + space, line.data + line.size);
        for (size_t distance = 1; distance <= FEWEST_ALIKE; distance++) {
            const struct queued_line *next = sample_line(sample, distance);
            if (!next || !slice_ends_with(next->text, suffix.data) ||
                (distance == 1 && next->opening.format))
                return;
        }
        prefix->suffix = suffix;
        rest = slice_head(rest, space);
    }
}

void prefix_learn(struct prefix *prefix, struct arena *arena, struct queue *queue, size_t index,
                  size_t offset, int64_t deadline)
{
    const struct queued_line *opening = queue_at(queue, index);
    const struct sample sample = {queue, index, deadline};
    *prefix = (struct prefix){.writer = opening->envelope.writer};
    struct slice line = opening->text;

    learn_from_opening(prefix, &sample,
                       slice_copy(arena, slice_head(line, MIN(offset, LONGEST_PREFIX))));
    if (prefix->count == 0)
        learn_from_body(prefix, arena, &sample);
    if (prefix->count > 0)
        learn_suffix(
            prefix, &sample,
            slice_copy(arena, slice_from(line, line.size - MIN(line.size, LONGEST_SUFFIX))));
    prefix->universal = prefix->count == 0 || sample_mostly(&sample, prefix, PREFIX_FOREIGN);
}

struct slice prefix_drop_suffix(const struct prefix *prefix, struct slice text)
{
    if (prefix->suffix.size > 0)
        slice_drop_suffix(&text, prefix->suffix.data);
    char closer[] = {prefix->count ? field_closer(&prefix->fields[prefix->count - 1]) : '\0', '\0'};
    if (closer[0] == '|') {
        while (slice_drop_suffix(&text, closer))
            text = slice_trim_end(text);
    } else if (closer[0] && strchr("`\"'", closer[0])) {
        slice_drop_suffix(&text, ",");
        slice_drop_suffix(&text, closer);
    }
    return slice_trim_end(text);
}
