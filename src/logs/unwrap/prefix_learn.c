/* How a prefix is learned from the lines around an opening one. */
#include "logs/unwrap/prefix.h"

#include "logs/unwrap/shape.h"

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
    const struct log_format *format;
    int64_t deadline;
};

static struct slice slice_copy(struct arena *arena, struct slice text)
{
    return (struct slice){arena_slice(arena, text), text.size};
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

/* Nearly every line has the prefix, or another writer's like it. */
static bool is_universal(const struct prefix *prefix, const struct sample *sample)
{
    return sample_mostly(sample, prefix, PREFIX_FOREIGN) && sample_has(sample, prefix, NULL);
}

/*
 * Cuts the last field back, since the rest may be half of an unrelated line or the format's own
 * text. Any punctuation will do if it is universal; otherwise only a delimiter.
 */
static bool learn_shorter_field(struct prefix *prefix, const struct sample *sample, bool universal)
{
    enum { ATTEMPTS = 6, CLOCK_DIGITS = 3 };
    struct prefix_field *field = &prefix->fields[prefix->count - 1], whole = *field;
    field->glued = true;
    for (int attempts = 0; attempts < ATTEMPTS && field->model.size > 0; field->model.size--) {
        char last = field->model.data[field->model.size - 1];
        if (!prefix_is_delimiter(last) && !(universal && strchr("+,;=#", last)))
            continue;
        struct slice after = slice_from(whole.model, field->model.size);
        size_t digits = slice_take_while(&after, char_is_digit).size;
        if (last == ':' && digits > 0 && digits <= CLOCK_DIGITS && shape_has_clock(whole.model))
            continue;
        prefix_field_set_model(field, field->model);
        if (universal ? is_universal(prefix, sample) : sample_has(sample, prefix, NULL))
            return true;
        attempts++;
    }
    *field = whole;
    return false;
}

static bool learn_varying_field(struct prefix *prefix, const struct sample *sample)
{
    struct prefix_field *field = &prefix->fields[prefix->count - 1];
    field->any = true;
    field->any = prefix->count > 1 && sample_mostly(sample, prefix, PREFIX_PRESENT);
    return field->any;
}

static void learn_whether_it_counts(struct prefix *prefix, const struct sample *sample)
{
    uint64_t identity = prefix_identity(prefix, prefix->count);
    prefix->fields[prefix->count - 1].counts = !sample_has(sample, prefix, &identity);
}

/*
 * Fits the last field to the other lines, perhaps by cutting it. `glued` says that the format's own
 * text follows it without a space.
 */
static bool learn_constant_field(struct prefix *prefix, const struct sample *sample, bool glued)
{
    if (glued && learn_shorter_field(prefix, sample, true))
        return true;
    return is_universal(prefix, sample) || learn_shorter_field(prefix, sample, true) ||
           sample_has(sample, prefix, NULL) || learn_shorter_field(prefix, sample, false);
}

/* Moves the first field of `lead` to the prefix, or as much of it as other lines share. */
static bool learn_field(struct prefix *prefix, const struct sample *sample, struct slice *lead)
{
    struct slice rest = *lead, model = shape_take_field(&rest);
    if (model.size == 0 || prefix->count == PREFIX_FIELD_LIMIT)
        return false;
    struct prefix_field *field = &prefix->fields[prefix->count++];
    /* Stacked prefixes may have no space between them: "[1,3]<stderr>:[rank3]:". */
    size_t tag = MIN(slice_find(model, ">:"), slice_find(model, "]:"));
    bool stacked = tag < model.size - 2 && model.size > 2;
    *field = (struct prefix_field){.glued = stacked};
    prefix_field_set_model(field, stacked ? slice_head(model, tag + 2) : model);

    bool varies = !stacked && prefix_field_closer(field) && !sample_has(sample, prefix, NULL) &&
                  learn_varying_field(prefix, sample);
    if (!varies && learn_constant_field(prefix, sample, model.size == lead->size)) {
        learn_whether_it_counts(prefix, sample);
    } else if (!varies && !learn_varying_field(prefix, sample)) {
        prefix->count--;
        return false;
    }
    *lead = field->model.size < model.size ? slice_from(*lead, field->model.size) : rest;
    return true;
}

/*
 * A format cannot tell where a file's name begins if a prefix is glued to it, so it takes the whole
 * word for its own. The next lines show how much of that word is prefix.
 */
static void learn_glued_field(struct prefix *prefix, const struct sample *sample, struct slice own)
{
    struct slice word = slice_before(slice_before(slice_before(own, " "), "/"), "(");
    if (word.size == 0 || prefix->count == PREFIX_FIELD_LIMIT ||
        !sample_line(sample, FEWEST_ALIKE + 1))
        return;
    struct prefix_field *field = &prefix->fields[prefix->count++];
    *field = (struct prefix_field){.model = word};
    /* Repeated one-line incidents share their own first word too, and need it. */
    if (learn_shorter_field(prefix, sample, true) && slice_at(own, field->model.size) != ' ' &&
        sample->format->opens(slice_from(own, field->model.size)))
        learn_whether_it_counts(prefix, sample);
    else
        prefix->count--;
}

static void learn_from_opening(struct prefix *prefix, const struct sample *sample,
                               struct slice line, size_t offset)
{
    struct slice lead = slice_head(line, offset);
    while (learn_field(prefix, sample, &lead))
        continue;
    if (lead.size == 0 && (offset == 0 || slice_at(line, offset - 1) == ' '))
        learn_glued_field(prefix, sample, slice_from(line, offset));
    /* Any word fits a bare word that varies, so a firmer field has to follow it. */
    while (prefix->count > 0 && prefix->fields[prefix->count - 1].any &&
           !prefix_field_closer(&prefix->fields[prefix->count - 1]))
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
        if (match.fit != PREFIX_PRESENT || match.identity != prefix_identity(prefix, prefix->count))
            return false;
    }
    return true;
}

/*
 * The opening line may have lost its prefix, to a carriage return or to a selection that began at
 * the header, or have a longer one. Then what the next lines share counts, up to a clock or a
 * delimiter.
 */
static void learn_from_body(struct prefix *prefix, struct arena *arena, const struct sample *sample,
                            struct slice opening_lead)
{
    const struct queued_line *next = sample_line(sample, 1);
    if (!next)
        return;
    struct slice lead = slice_copy(arena, slice_head(next->text, LONGEST_PREFIX));
    size_t firm = 0;
    while (lead.size > 0 && prefix->count < PREFIX_FIELD_LIMIT) {
        struct prefix_field *field = &prefix->fields[prefix->count++];
        *field = (struct prefix_field){0};
        prefix_field_set_model(field, shape_take_field(&lead));
        if (field->model.size == 0 || !next_lines_agree(sample, prefix))
            break;
        char closer = prefix_field_closer(field);
        if (shape_has_clock(field->model) || closer == '|' ||
            (closer && (firm || memmem(opening_lead.data, opening_lead.size, field->model.data,
                                       field->model.size))))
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
            if (!next || !slice_ends_with(next->text, suffix.data))
                return;
        }
        prefix->suffix = suffix;
        rest = slice_head(rest, space);
    }
}

void prefix_learn(struct prefix *prefix, struct arena *arena, struct queue *queue, size_t index,
                  struct opening opening, int64_t deadline)
{
    const struct queued_line *queued = queue_at(queue, index);
    const struct sample sample = {queue, index, opening.format, deadline};
    *prefix = (struct prefix){.writer = queued->envelope.writer};
    struct slice line = queued->text;

    learn_from_opening(prefix, &sample, slice_copy(arena, slice_head(line, LONGEST_PREFIX)),
                       opening.offset);
    if (prefix->count == 0)
        learn_from_body(prefix, arena, &sample, slice_head(line, opening.offset));
    if (prefix->count > 0)
        learn_suffix(
            prefix, &sample,
            slice_copy(arena, slice_from(line, line.size - MIN(line.size, LONGEST_SUFFIX))));
    prefix->universal = prefix->count == 0 || sample_mostly(&sample, prefix, PREFIX_FOREIGN);
}
