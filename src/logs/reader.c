#include "logs/reader.h"

#include "base/clock.h"
#include "base/text.h"

enum {
    /* How long a pipe may be silent within an incident, and when more lines would merely help. */
    PATIENT_WAIT_MS = 1500,
    BRIEF_WAIT_MS = 200,
    FOREIGN_RUN_LIMIT = 4096,
    RECENT_LINES = 32,
};

struct earlier_line {
    struct log_line line; /* first, so that log_keep() can find the rest */
    size_t index;
    bool kept;
};

static bool is_indented(const struct queued_line *queued, struct slice prefix)
{
    size_t gap = 0;
    for (size_t i = 0; i < prefix.size; i++)
        gap += prefix.data[i] == ' ';
    return gap < sizeof queued->wide_gaps * 8 && queued->wide_gaps >> gap & 1;
}

static struct log_line line_unwrap(const struct log_reader *reader,
                                   const struct queued_line *queued, size_t prefix_length)
{
    struct slice prefix = slice_head(queued->text, prefix_length);
    struct slice text = slice_from(queued->text, prefix_length);
    slice_skip(&text, " ");
    return (struct log_line){
        .text = prefix_length ? prefix_drop_suffix(&reader->prefix, text) : text,
        .prefix = prefix,
        .number = queued->number,
        .opens = queued->opening.format,
        .indented = is_indented(queued, prefix),
        .after_blank = queued->after_blank,
    };
}

static void line_copy(struct log_reader *reader, struct log_line *line)
{
    line->text.data = arena_slice(&reader->arena, line->text);
    line->prefix.data = line->prefix.size ? arena_slice(&reader->arena, line->prefix) : "";
}

/* Cuts the current line where the format says that another was run into it. */
static void reader_split(struct log_reader *reader)
{
    struct slice text = reader->current.text;
    size_t length = reader->format->first_line_length ? reader->format->first_line_length(text) : 0;
    bool was_split = reader->rest.size > 0;
    reader->rest = slice_trim(slice_from(text, length ?: text.size));
    if (reader->rest.size == 0 && !was_split)
        return;
    reader->current.text = slice_trim_end(slice_head(text, length ?: text.size));
    reader->current.opens = table_find_opening(reader->current.text, 0).format;
}

static bool has_identity(const struct log_reader *reader, const struct queued_line *line,
                         uint64_t identity)
{
    struct prefix_match match = prefix_match(&reader->prefix, line);
    return match.fit == PREFIX_PRESENT && match.identity == identity;
}

/*
 * A number in the prefix has changed. It names another writer if it was there before the incident
 * or if the old one comes back; otherwise it is a slow counter, and the incident goes on.
 */
static bool is_other_writer(struct log_reader *reader, size_t index, uint64_t identity)
{
    const struct queued_line *line;
    for (size_t distance = 1; distance <= RECENT_LINES && !reader->interleaved; distance++)
        if ((line = queue_at(reader->queue, index - distance)))
            reader->interleaved = has_identity(reader, line, identity);

    int64_t deadline = clock_monotonic_ms() + BRIEF_WAIT_MS;
    for (size_t distance = 1; distance <= PREFIX_LOOKAHEAD && !reader->interleaved; distance++) {
        if (!(line = queue_peek(reader->queue, index + distance, MIN(deadline, reader->deadline))))
            break;
        reader->interleaved = has_identity(reader, line, reader->identity);
    }
    if (!reader->interleaved)
        reader->identity = identity;
    return reader->interleaved;
}

static bool is_foreign(const struct log_reader *reader, const struct queued_line *line,
                       struct prefix_match match)
{
    return match.fit == PREFIX_FOREIGN &&
           (reader->prefix.universal || line->envelope.writer != reader->prefix.writer);
}

static bool is_in_other_stream(const struct log_reader *reader, const struct queued_line *line)
{
    return line->envelope.stream && reader->envelope.stream &&
           line->envelope.stream != reader->envelope.stream;
}

static bool reader_take_own_line(struct log_reader *reader)
{
    bool after_blank = false;
    for (size_t passed = 0; passed < FOREIGN_RUN_LIMIT; passed++) {
        size_t index = reader->next_index;
        const struct queued_line *line = queue_read(reader->queue, index, reader->deadline);
        if (!line)
            return false;
        reader->next_index++;
        if (line->claimed_by)
            continue;
        struct prefix_match match = prefix_match(&reader->prefix, line);
        if (is_foreign(reader, line, match) ||
            (match.fit == PREFIX_PRESENT && match.identity != reader->identity &&
             is_other_writer(reader, index, match.identity)))
            continue;
        if (index < reader->both_streams_from && is_in_other_stream(reader, line)) {
            reader->other_stream_index = index;
            continue;
        }

        after_blank |= match.length == line->text.size;
        if (match.length == line->text.size)
            continue;
        reader->current = line_unwrap(reader, line, match.length);
        reader->current.after_blank |= after_blank;
        reader->current_index = index;
        if (reader->current.text.size > 0)
            return true;
        after_blank = true;
    }
    return false;
}

static bool reader_has_room(struct log_reader *reader)
{
    if (reader->report->arena.total < LOG_REPORT_BYTE_LIMIT)
        return true;
    reader->report->source.truncated = true;
    report_add_note(reader->report, "The report reached its limit of %s at line %ju.",
                    text_size(LOG_REPORT_BYTE_LIMIT).text, (uintmax_t)reader->last_line);
    return false;
}

static bool reader_advance(struct log_reader *reader)
{
    if (reader->unkept > reader->patience || (reader->unkept > 0 && reader->current.opens) ||
        !reader_has_room(reader))
        return false;
    if (reader->rest.size > 0)
        reader->current =
            (struct log_line){reader->rest, SLICE(""), .number = reader->current.number};
    else if (!reader_take_own_line(reader))
        return false;
    reader_split(reader);
    reader->unkept++;
    return true;
}

const struct log_line *log_next(struct log_reader *reader)
{
    if (!reader->ended && !EXCHANGE(reader->repeat, false))
        reader->ended = !reader_advance(reader);
    return reader->ended ? NULL : &reader->current;
}

void log_unread(struct log_reader *reader)
{
    reader->repeat = true;
}

/* A claim takes the line's text up to `rest`, which stays to be searched. */
static void reader_claim(struct log_reader *reader, size_t index, struct slice rest)
{
    struct queued_line *line = queue_at(reader->queue, index);
    if (!line)
        return;
    line->claimed_by = reader->serial;
    line->unclaimed = rest;
    if (line->number < reader->first_line) {
        reader->first_line = line->number;
        reader->first_file_line = line->file_line;
    }
    reader->last_line = MAX(reader->last_line, line->number);
}

void log_keep(struct log_reader *reader, const struct log_line *line)
{
    if (line == &reader->current && !reader->ended) {
        reader_claim(reader, reader->current_index, reader->rest);
        reader->kept_index = reader->current_index;
        reader->unkept = 0;
        reader->deadline = clock_monotonic_ms() + PATIENT_WAIT_MS;
    } else if (line != &reader->current && line != &reader->opening) {
        struct earlier_line *earlier = (struct earlier_line *)line;
        earlier->kept = true;
        reader_claim(reader, earlier->index, SLICE(""));
    }
}

bool reader_has_kept(const struct log_line *earlier)
{
    return ((const struct earlier_line *)earlier)->kept;
}

static bool reader_add_earlier_line(struct log_reader *reader)
{
    const struct queued_line *line;
    while (!reader->previous_serial &&
           (line = queue_at(reader->queue, reader->earlier_index - 1))) {
        reader->earlier_index--;
        struct prefix_match match = prefix_match(&reader->prefix, line);
        if (is_foreign(reader, line, match) ||
            (match.fit == PREFIX_PRESENT && match.identity != reader->earlier_identity))
            continue;
        reader->previous_serial = line->claimed_by;
        if (line->claimed_by || match.length == line->text.size || is_in_other_stream(reader, line))
            continue;
        struct log_line unwrapped = line_unwrap(reader, line, match.length);
        if (unwrapped.text.size == 0)
            continue;
        struct earlier_line *earlier = arena_new(&reader->arena, struct earlier_line);
        *earlier = (struct earlier_line){.line = unwrapped, .index = reader->earlier_index};
        line_copy(reader, &earlier->line);
        vector_append(&reader->arena, &reader->earlier, earlier);
        return true;
    }
    return false;
}

const struct log_line *log_before(struct log_reader *reader, size_t distance)
{
    if (distance == 0 || distance > LOG_HISTORY_LINES)
        return NULL;
    while (reader->earlier.count < distance)
        if (!reader_add_earlier_line(reader))
            return NULL;
    return &reader->earlier.items[distance - 1]->line;
}

struct slice log_any_before(const struct log_reader *reader, size_t distance)
{
    const struct queued_line *line = queue_at(reader->queue, reader->opening_index - distance);
    return line && distance <= LOG_HISTORY_LINES ? line->text : SLICE("");
}

void reader_open(struct log_reader *reader, struct queue *queue, size_t index,
                 struct opening opening, struct report *report, uint64_t serial)
{
    *reader = (struct log_reader){
        .queue = queue,
        .format = opening.format,
        .report = report,
        .serial = serial,
        .opening_index = index,
        .current_index = index,
        .next_index = index + 1,
        .both_streams_from = SIZE_MAX,
        .patience = opening.format->patience,
        .first_line = UINT64_MAX,
        .earlier_index = index,
    };
    const struct queued_line *line = queue_at(queue, index);
    reader->envelope = line->envelope;
    int64_t deadline = clock_monotonic_ms() + PATIENT_WAIT_MS;
    queue_peek(queue, index + 1, deadline);
    prefix_learn(&reader->prefix, &reader->arena, queue, index, opening,
                 clock_monotonic_ms() + BRIEF_WAIT_MS);

    struct prefix_match match = prefix_match(&reader->prefix, line);
    /* An opening line without the prefix is the writer's from whose lines that was learned. */
    reader->identity = reader->earlier_identity =
        match.fit == PREFIX_PRESENT ? match.identity
                                    : prefix_identity(&reader->prefix, reader->prefix.count);
    reader->current = line_unwrap(reader, line, MAX(opening.offset, match.length));
    reader->current.opens = opening.format;
    reader_split(reader);
    reader->opening = reader->current;
    line_copy(reader, &reader->opening);
    log_keep(reader, &reader->current);
    reader->deadline = deadline;
}

static void reader_give_back(struct log_reader *reader, bool as_openings)
{
    for (size_t index = reader->earlier_index; index <= reader->kept_index; index++) {
        struct queued_line *line = queue_at(reader->queue, index);
        if (!line || line->claimed_by != reader->serial)
            continue;
        line->claimed_by = 0;
        if (!as_openings)
            line->opening.format = NULL;
    }
}

void reader_abandon(struct log_reader *reader)
{
    reader_give_back(reader, false);
}

void reader_release(struct log_reader *reader)
{
    reader_give_back(reader, true);
}

void reader_resume(struct log_reader *reader, unsigned patience)
{
    reader->next_index = reader->kept_index + 1;
    reader->rest = SLICE("");
    reader->patience = patience;
    reader->unkept = 0;
    reader->repeat = reader->ended = false;
    reader->deadline = clock_monotonic_ms() + BRIEF_WAIT_MS;
}

void reader_close(struct log_reader *reader)
{
    arena_free(&reader->arena);
}
