#include "logs/streams/meter.h"

#include "base/memory.h"
#include "base/progress.h"
#include "base/text.h"

/*
 * A file may unpack to FREE_EXPANSION, and beyond that to EXPANSION_RATIO times its size. When it
 * has done so, its small members can still be read.
 */
#define FREE_EXPANSION (2 * GIB)
enum { EXPANSION_RATIO = 500, SMALL_MEMBER = 4 * MIB };

struct metered_stream {
    struct stream stream;
    struct meter *meter;
};

static void meter_show(const struct meter *meter)
{
    uint64_t done = meter->origin->produced;
    if (meter->size > 0)
        progress_show("%ju%% of %s: %s", (uintmax_t)(MIN(done, meter->size) * 100 / meter->size),
                      text_size(meter->size).text, meter->label);
    else
        progress_show("%s of %s", text_size(done).text, meter->label);
}

static ssize_t meter_produce(struct stream *stream, char *into, size_t size, int64_t deadline)
{
    struct meter *meter = ((struct metered_stream *)stream)->meter;
    if (!meter->unlimited &&
        meter->unpacked > MAX(FREE_EXPANSION, meter->origin->produced * EXPANSION_RATIO) &&
        stream->produced > SMALL_MEMBER)
        return stream_fail(stream,
                           "unpacks to more than the limit of %s and %d times its size; the rest "
                           "of it is left out",
                           text_size(FREE_EXPANSION).text, EXPANSION_RATIO);
    ssize_t count = stream_read(stream->source, into, size, deadline);
    if (count > 0 && stream->source != meter->origin && !meter->unlimited)
        meter->unpacked += (size_t)count;
    if (count > 0 && meter->label)
        meter_show(meter);
    return count;
}

struct stream *meter_open(struct meter *meter, struct stream *source)
{
    struct metered_stream *metered = heap_new(struct metered_stream);
    metered->stream = (struct stream){meter_produce, .source = source};
    metered->meter = meter;
    return &metered->stream;
}
