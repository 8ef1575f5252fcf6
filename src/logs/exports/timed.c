/*
 * Lines that each have a time, in a record or near their start, as `journalctl -r` and logcli print
 * them. A line without one belongs to the line above.
 */
#include "base/memory.h"
#include "logs/exports/layout.h"
#include "logs/records/line.h"

enum { LINES_TRIED = 40 };

static struct moment line_time(struct slice line, struct buffer *room)
{
    struct envelope envelope;
    buffer_truncate(room, 0);
    if (record_line_unpack(line, room, &envelope) && envelope.time.kind != MOMENT_UNKNOWN)
        return envelope.time;
    return char_is_space(slice_at(line, 0)) ? (struct moment){0} : moment_of_line(line);
}

static void timed_close(void *room)
{
    buffer_free(room);
    free(room);
}

static void *timed_open(struct slice sample)
{
    struct buffer *room = heap_new(struct buffer);
    size_t tried = 0, timed = 0;
    for (struct slice line; tried < LINES_TRIED && slice_take_field(&sample, '\n', &line);) {
        bool has_time = line_time(line, room).kind != MOMENT_UNKNOWN;
        timed += has_time;
        tried += has_time || (line.size > 0 && !char_is_space(line.data[0]));
    }
    if (timed > 1 && 4 * timed >= 3 * tried)
        return room;
    timed_close(room);
    return NULL;
}

static bool timed_take(void *room, struct slice *text, bool last, struct batch *batch)
{
    struct log_entry entry = {0};
    if (!layout_take_line(text, last, &entry.message))
        return false;
    /* The line keeps its own spelling of the time, which is what a report should show. */
    struct moment time = line_time(entry.message, room);
    entry.envelope.time = (struct moment){time.ns, MIN(time.kind, MOMENT_RELATIVE)};
    batch_add(batch, &entry);
    return true;
}

const struct layout timed_layout = {
    .name = "lines with times",
    .open = timed_open,
    .take = timed_take,
    .close = timed_close,
    .only_reversed = true,
};
