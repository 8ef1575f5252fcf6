#include "logs/queue.h"

enum {
    QUEUE_BYTE_LIMIT = 8 * MIB,
    PEEK_BYTE_LIMIT = 12 * MIB,
    PAGE_BYTES = 56 * KIB,
    GAP_BITS = 32
};

void queue_open(struct queue *queue, struct stream *stream, bool tagged)
{
    *queue = (struct queue){.decoder.tagged = tagged};
    queue->decoder.quoted_printable = decode_detect_quoted_printable(buffer_slice(&stream->ahead));
    window_open(&queue->window, stream);
}

static void queue_drop(struct queue *queue, size_t count)
{
    for (size_t i = 0; i < count; i++)
        queue->bytes -= queue->lines.items[i]->size;
    if (count > 0)
        vector_remove(&queue->lines, 0, count);
    queue->first += count;
    while (queue->pages.count > 0 && queue->pages.items[0].end <= queue->first) {
        arena_free(&queue->pages.items[0].arena);
        vector_remove(&queue->pages, 0, 1);
    }
}

void queue_close(struct queue *queue)
{
    queue_drop(queue, queue->lines.count);
    vector_free(&queue->lines);
    vector_free(&queue->pages);
    decoder_free(&queue->decoder);
    pieces_free(&queue->pieces);
    buffer_free(&queue->joined);
    window_close(&queue->window);
}

/*
 * The bars that close a table's row, or the backtick that closes a span, would hide the end of an
 * opening line before the prefix is known.
 */
static struct slice without_closing_marks(struct slice text)
{
    char mark = slice_at(text, text.size - 1);
    if (mark != '|' && mark != '`')
        return text;
    struct slice kept = text;
    while (kept.size > 0 && (kept.data[kept.size - 1] == mark || kept.data[kept.size - 1] == ' '))
        kept.size--;
    return memchr(kept.data, mark, kept.size) ? kept : text;
}

/* Copies the text with each run of blanks as one space. Returns the size. */
static size_t squeeze(struct slice text, char *into, uint32_t *wide_gaps)
{
    size_t size = 0;
    unsigned gap = 0;
    bool in_gap = true;
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        if (c != ' ' && c != '\t') {
            into[size++] = c;
            in_gap = false;
            continue;
        }
        if (!in_gap) {
            into[size++] = ' ';
            gap++;
        }
        if ((in_gap || c == '\t') && gap < GAP_BITS)
            *wide_gaps |= 1U << gap;
        in_gap = true;
    }
    return size;
}

static struct queued_line *line_new(struct arena *arena, struct slice text)
{
    struct queued_line *line = arena_array(arena, 1, sizeof *line + text.size);
    line->size = sizeof *line + text.size;
    line->text = (struct slice){line->storage, squeeze(text, line->storage, &line->wide_gaps)};
    line->opening = table_find_opening(without_closing_marks(line->text), 0);
    return line;
}

static struct queued_line *queue_append(struct queue *queue, struct slice text)
{
    struct queue_page *page = vector_last(&queue->pages);
    if (!page || page->bytes > PAGE_BYTES)
        page = vector_push(NULL, &queue->pages);
    struct queued_line *line = line_new(&page->arena, text);
    vector_append(NULL, &queue->lines, line);
    page->end = queue_end(queue);
    page->bytes += line->size;
    queue->bytes += line->size;
    return line;
}

/* A piece of a line cannot be judged, so one with a marker is given the benefit of the doubt. */
static bool raw_line_opens(struct queue *queue, const struct raw_line *raw)
{
    if (seam_skim(&queue->seam, raw->text))
        return false;
    struct unpacked_line unpacked = decode_record(&queue->decoder, raw);
    if (seam_shows_marker(&queue->seam, &unpacked))
        return true;
    if (unpacked.envelope.partial)
        return false;
    struct slice rest = decode_text(&queue->decoder, unpacked.text), text;
    AUTO_ARENA struct arena scratch = {0};
    while (slice_take_field(&rest, '\n', &text))
        if (line_new(&scratch, slice_trim_end(text))->opening.format)
            return true;
    return false;
}

/* Quoted-printable ends a line with "=" where it had to break it. */
static bool take_mail_line(struct queue *queue, int64_t deadline, struct raw_line *raw)
{
    if (!window_take_line(&queue->window, deadline, raw))
        return false;
    struct buffer *joined = &queue->joined;
    buffer_truncate(joined, 0);
    struct raw_line part = *raw;
    bool broken;
    do {
        broken = slice_drop_suffix(&part.text, "=") || slice_drop_suffix(&part.text, "=\r");
        buffer_add_slice(joined, part.text);
    } while (broken && joined->size < LOG_LINE_LIMIT &&
             window_take_line(&queue->window, deadline, &part));
    raw->text = buffer_slice(joined);
    return true;
}

static bool take_raw_line(struct queue *queue, int64_t deadline, struct raw_line *raw)
{
    return queue->decoder.quoted_printable ? take_mail_line(queue, deadline, raw)
                                           : window_take_line(&queue->window, deadline, raw);
}

/* The next message that is whole, or as whole as it will get. */
static bool take_message(struct queue *queue, int64_t deadline, struct unpacked_line *message)
{
    for (struct raw_line raw; take_raw_line(queue, deadline, &raw);) {
        queue->read_up_to = window_position(&queue->window);
        queue->last_number = raw.number;
        *message = decode_record(&queue->decoder, &raw);
        if (!message->envelope.partial && queue->pieces.begun.count == 0)
            return true;
        size_t size = message->text.size;
        if (!pieces_join(&queue->pieces, message))
            continue;
        if (message->text.size > size)
            decode_inner_records(&queue->decoder, message);
        return true;
    }
    *message = (struct unpacked_line){0};
    return pieces_take_unfinished(&queue->pieces, message);
}

static bool queue_add_raw_line(struct queue *queue, int64_t deadline)
{
    struct unpacked_line message;
    if (!take_message(queue, deadline, &message))
        return false;

    struct slice rest = decode_text(&queue->decoder, message.text), text;
    queue->after_blank |= rest.size == 0;
    while (slice_take_field(&rest, '\n', &text)) {
        text = slice_trim_end(text);
        if (text.size == 0) {
            queue->after_blank = true;
            continue;
        }
        struct queued_line *line = queue_append(queue, text);
        line->number = queue->last_number;
        line->file_line = message.file_line;
        line->envelope = message.envelope;
        line->unterminated = message.unterminated && rest.size == 0;
        line->after_blank = EXCHANGE(queue->after_blank, false);
    }
    return true;
}

struct queued_line *queue_read(struct queue *queue, size_t index, int64_t deadline)
{
    while (index >= queue_end(queue)) {
        while (queue->bytes > QUEUE_BYTE_LIMIT)
            queue_drop(queue, queue->lines.count / 4 + 1);
        if (!queue_add_raw_line(queue, deadline))
            break;
    }
    return queue_at(queue, index);
}

struct queued_line *queue_peek(struct queue *queue, size_t index, int64_t deadline)
{
    while (index >= queue_end(queue) && queue->bytes < PEEK_BYTE_LIMIT &&
           queue_add_raw_line(queue, deadline))
        continue;
    return queue_at(queue, index);
}

bool queue_seek_opening(struct queue *queue, int64_t deadline)
{
    struct window *window = &queue->window;
    /* Quoted-printable may break a marker anywhere, and mail is short. */
    if (!queue->decoder.quoted_printable && !seam_is_open(&queue->seam) &&
        !window_seek_marker(window, seam_is_possible(&queue->seam), deadline))
        return false;
    uint64_t start = window_position(window);
    struct raw_line raw;
    if (!take_raw_line(queue, deadline, &raw) || !raw_line_opens(queue, &raw))
        return false;

    uint64_t end = window_position(window);
    window_rewind(window, start, LOG_HISTORY_LINES, queue->read_up_to);
    if (window_position(window) != queue->read_up_to) {
        queue_drop(queue, queue->lines.count);
        pieces_free(&queue->pieces);
    }
    while (window_position(window) < end && queue_add_raw_line(queue, deadline))
        continue;
    /* Another writer's line may stand between the pieces of the one that was hit. */
    for (size_t i = 0; i < LOG_HISTORY_LINES && queue->pieces.begun.count > 0; i++)
        queue_add_raw_line(queue, deadline);
    return true;
}

void queue_forget(struct queue *queue, size_t index)
{
    /* Other writers' lines come between an incident's, and dropping in batches is cheaper. */
    enum { KEPT = 4 * LOG_HISTORY_LINES };
    size_t behind = index - MIN(index, queue->first);
    if (behind > MAX((size_t)2 * KEPT, queue->lines.count / 2))
        queue_drop(queue, behind - KEPT);
}
