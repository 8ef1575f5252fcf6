#include "logs/exports/export.h"

#include "base/clock.h"
#include "base/debug.h"
#include "base/memory.h"
#include "logs/exports/layout.h"
#include "logs/exports/pile.h"
#include "logs/table.h"
#include "logs/window.h"

enum {
    SAMPLE_SIZE = 64 * KIB,
    LARGE_SAMPLE_SIZE = 1 * MIB,
    INPUT_BLOCK = 128 * KIB,
    BATCH_LIMIT = 4 * MIB,
    BATCH_WAIT_MS = 200,   /* for a pipe to bring more of a batch */
    SLIGHTEST_RATING = 16, /* two stray frames */
};

static const struct layout *const layouts[] = {&journal_layout, &aws_text_layout, &yaml_layout,
                                               &json_layout,    &csv_layout,      &timed_layout,
                                               &wrapped_layout};

struct export_stream {
    struct stream stream;
    const struct layout *layout;
    void *reader;
    bool reversed, ended;
    struct buffer input, output;
    size_t delivered; /* of the output */
    struct batch batch;
    struct pile pile; /* the batches that have to wait for later ones */
};

bool layout_take_line(struct slice *text, bool last, struct slice *line)
{
    if (slice_take_until(text, "\n", line))
        return true;
    if (!last && text->size < LOG_LINE_LIMIT)
        return false;
    *line = EXCHANGE(*text, slice_from(*text, text->size));
    return true;
}

struct slice layout_read(const struct layout *layout, void *reader, struct slice text, bool last,
                         struct batch *batch)
{
    if (batch->line == 0) {
        slice_skip(&text, "\ufeff");
        batch->line = 1;
    }
    for (const char *start = text.data; text.size > 0 && layout->take(reader, &text, last, batch);
         start = text.data)
        batch->line += count_newlines(slice_between(start, text.data));
    if (last && layout->finish)
        layout->finish(reader, batch);
    return text;
}

static bool export_drain(struct export_stream *self)
{
    batch_drain(&self->batch, self->reversed, self->layout->sorted, &self->output);
    if (!self->reversed || self->ended)
        return true;
    bool kept = pile_push(&self->pile, buffer_slice(&self->output));
    buffer_truncate(&self->output, 0);
    return kept;
}

static ssize_t export_fail(struct export_stream *self)
{
    return stream_fail(&self->stream,
                       "cannot put it in order in a temporary file (TMPDIR says where): %s",
                       strerror(errno));
}

/* Reads a block. Positive if there may be more to give, or else what the stream is to return. */
static ssize_t export_advance(struct export_stream *self, int64_t deadline)
{
    if (self->ended && pile_is_empty(&self->pile))
        return stream_failure(self->stream.source) ? STREAM_FAILED : STREAM_END;
    if (self->ended)
        return pile_pop(&self->pile, &self->output) ? 1 : export_fail(self);

    bool can_go = self->batch.items.count > 0 && !self->reversed;
    ssize_t count =
        stream_read(self->stream.source, buffer_reserve(&self->input, INPUT_BLOCK), INPUT_BLOCK,
                    can_go ? MIN(deadline, clock_monotonic_ms() + BATCH_WAIT_MS) : deadline);
    if (count == STREAM_SILENT)
        return can_go ? export_drain(self) : count;
    buffer_commit(&self->input, (size_t)MAX(count, 0));
    self->ended = count <= 0;

    struct slice rest = layout_read(self->layout, self->reader, buffer_slice(&self->input),
                                    self->ended, &self->batch);
    buffer_drop_front(&self->input, self->input.size - rest.size);
    if ((self->ended || self->batch.text.size >= BATCH_LIMIT) && !export_drain(self))
        return export_fail(self);
    return 1;
}

static ssize_t export_produce(struct stream *stream, char *into, size_t size, int64_t deadline)
{
    struct export_stream *self = (struct export_stream *)stream;
    while (self->delivered == self->output.size) {
        buffer_truncate(&self->output, self->delivered = 0);
        ssize_t status = export_advance(self, deadline);
        if (status <= 0)
            return status;
    }
    size = MIN(size, self->output.size - self->delivered);
    memcpy(into, self->output.data + self->delivered, size);
    self->delivered += size;
    return (ssize_t)size;
}

static void export_release(struct stream *stream)
{
    struct export_stream *self = (struct export_stream *)stream;
    self->layout->close(self->reader);
    buffer_free(&self->input);
    buffer_free(&self->output);
    batch_free(&self->batch);
    pile_free(&self->pile);
}

static struct slice sample_of(const struct stream *source, size_t size)
{
    return slice_head(buffer_slice(&source->ahead), size);
}

static void read_sample(const struct layout *layout, struct slice sample, struct batch *batch)
{
    void *reader = layout->open(sample);
    if (!reader)
        return;
    layout_read(layout, reader, sample, true, batch);
    layout->close(reader);
}

static size_t rate_order(const struct layout *layout, struct slice sample, bool reversed,
                         stack_rater *rate_stacks)
{
    AUTO(batch_free) struct batch batch = {0};
    read_sample(layout, sample, &batch);
    AUTO_STREAM struct stream *stream = stream_open_memory();
    batch_drain(&batch, reversed, layout->sorted, &stream->ahead);
    return rate_stacks(stream);
}

/*
 * Times that fall decide it if few are equal. But a whole crash is often printed within one tick
 * of the clock, and then the right order is the one in which its stack can be read.
 */
static bool is_newest_first(const struct layout *layout, struct stream *source, size_t sample_size,
                            stack_rater *rate_stacks)
{
    struct slice sample = sample_of(source, sample_size);
    AUTO(batch_free) struct batch batch = {0};
    read_sample(layout, sample, &batch);
    debug("logs", "as %s, the time rises %zu times, falls %zu times and stays %zu times",
          layout->name, batch.rises, batch.drops, batch.ties);
    if (batch.rises > 0 && batch.drops <= 3 * batch.rises)
        return false;
    if (batch.ties <= 3 * batch.drops)
        return batch.drops > 0;
    if (sample.size == SAMPLE_SIZE && sample_size == SAMPLE_SIZE) {
        stream_peek(source, LARGE_SAMPLE_SIZE);
        return is_newest_first(layout, source, LARGE_SAMPLE_SIZE, rate_stacks);
    }
    if (table_find_marker(sample) == SLICE_NOT_FOUND)
        return batch.drops > 0;

    size_t forward = rate_order(layout, sample, false, rate_stacks);
    size_t backward = rate_order(layout, sample, true, rate_stacks);
    debug("logs", "its stacks rate %zu from the top, and %zu from the bottom", forward, backward);
    return batch.drops > 0 ? 2 * backward >= forward : backward > 2 * forward + SLIGHTEST_RATING;
}

static bool is_really_wrapped(const struct layout *layout, struct slice sample,
                              struct wrapping wrapping, stack_rater *rate_stacks)
{
    debug("logs", "its lines may have been %s near column %zu",
          wrapping.kind == WRAPPING_AT_WORDS ? "wrapped at words" : "cut", wrapping.column);
    if (wrapping.evidence == WRAPPING_PLAIN)
        return true;
    AUTO_STREAM struct stream *stream = stream_open_memory();
    buffer_add_slice(&stream->ahead, sample);
    size_t apart = rate_stacks(stream), joined = rate_order(layout, sample, false, rate_stacks);
    debug("logs", "its stacks rate %zu with lines joined at column %zu, and %zu without", joined,
          wrapping.column, apart);
    return joined > apart || (joined == apart && wrapping.evidence == WRAPPING_LIKELY);
}

/* Whether the layout's reader is needed, and in which direction. */
static bool export_plan(struct export_stream *plan, struct wrapping *wrapping,
                        stack_rater *rate_stacks)
{
    const struct layout *layout = plan->layout;
    struct stream *source = plan->stream.source;
    struct error error;
    if (layout->prepare && !layout->prepare(&error)) {
        stream_fail(&plan->stream, "is %s, and %s", layout->name, error.message);
        return true;
    }
    if (!layout->wrapping) {
        plan->reversed = is_newest_first(layout, source, SAMPLE_SIZE, rate_stacks);
        return plan->reversed || !layout->only_reversed;
    }
    struct wrapping found = layout->wrapping(plan->reader);
    if (!is_really_wrapped(layout, sample_of(source, SAMPLE_SIZE), found, rate_stacks))
        return false;
    *wrapping = found;
    return found.kind != WRAPPING_CLIPPED;
}

struct stream *export_open(struct stream *source, stack_rater *rate_stacks,
                           struct wrapping *wrapping)
{
    stream_peek(source, SAMPLE_SIZE);
    array_for_each (layout, layouts) {
        struct export_stream plan = {{export_produce, export_release, .source = source},
                                     *layout,
                                     (*layout)->open(sample_of(source, SAMPLE_SIZE))};
        if (!plan.reader)
            continue;
        if (!export_plan(&plan, wrapping, rate_stacks)) {
            plan.layout->close(plan.reader);
            continue;
        }
        debug("logs", "the log is read as %s%s", plan.layout->name,
              plan.reversed ? ", newest first" : "");
        struct export_stream *self = heap_new(struct export_stream);
        *self = plan;
        return &self->stream;
    }
    return NULL;
}
