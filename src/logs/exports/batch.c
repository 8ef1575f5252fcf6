#include "logs/exports/batch.h"

#include <inttypes.h>

#define TAG_START "\x1e"
#define TAG_END "\x1f"

static void batch_start_item(struct batch *batch, struct moment time)
{
    const struct batch_item *last = vector_last(&batch->items);
    if (time.kind == MOMENT_UNKNOWN && last)
        return;
    if (time.kind != MOMENT_UNKNOWN && batch->timed++ > 0 && last) {
        batch->rises += time.ns > last->time_ns;
        batch->drops += time.ns < last->time_ns;
        batch->ties += time.ns == last->time_ns;
    }
    vector_append(NULL, &batch->items,
                  ((struct batch_item){.offset = batch->text.size, .time_ns = time.ns}));
}

void batch_add(struct batch *batch, const struct log_entry *entry)
{
    const struct envelope *envelope = &entry->envelope;
    batch_start_item(batch, envelope->time);
    for (struct slice rest = entry->message, line;;) {
        bool more = slice_take_until(&rest, "\n", &line);
        buffer_format(&batch->text,
                      TAG_START "%" PRIx64 " %" PRIx64 " %" PRIx64 " %" PRIx64 " %x %x %x" TAG_END,
                      batch->line, envelope->writer, (uint64_t)envelope->pid,
                      (uint64_t)envelope->time.ns, envelope->time.kind, envelope->partial && !more,
                      envelope->stream);
        buffer_add_slice(&batch->text, more ? line : rest);
        buffer_add_char(&batch->text, '\n');
        if (!more)
            break;
    }
    struct batch_item *item = &batch->items.items[batch->items.count - 1];
    item->size = batch->text.size - item->offset;
}

bool export_take_tag(struct slice *line, struct envelope *envelope, uint64_t *number)
{
    uint64_t values[7];
    struct slice rest = *line;
    if (!slice_skip(&rest, TAG_START))
        return false;
    array_for_each (value, values) {
        if (!slice_take_hex(&rest, value))
            return false;
        rest = slice_from(rest, 1);
    }
    *number = values[0];
    *envelope = (struct envelope){values[1],
                                  (int64_t)values[2],
                                  {(int64_t)values[3], (enum moment_kind)values[4]},
                                  values[5],
                                  (enum standard_stream)values[6]};
    *line = rest;
    return true;
}

void batch_add_line(struct batch *batch, struct slice line)
{
    batch_add(batch, &(struct log_entry){.message = line});
}

static int compare_places(const void *a, const void *b)
{
    return COMPARE(((const struct batch_item *)a)->place, ((const struct batch_item *)b)->place);
}

static int compare_times(const void *a, const void *b)
{
    const struct batch_item *first = a, *second = b;
    return COMPARE(first->time_ns, second->time_ns) ?: compare_places(a, b);
}

void batch_drain(struct batch *batch, bool reverse, bool sort, struct buffer *out)
{
    for (size_t i = 0; i < batch->items.count; i++)
        batch->items.items[i].place = reverse ? batch->items.count - i : i;
    vector_sort(&batch->items, sort ? compare_times : compare_places);
    vector_for_each (item, &batch->items)
        buffer_add_bytes(out, batch->text.data + item->offset, item->size);
    batch->items.count = 0;
    buffer_truncate(&batch->text, 0);
}

void batch_free(struct batch *batch)
{
    buffer_free(&batch->text);
    vector_free(&batch->items);
}
