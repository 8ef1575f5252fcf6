#include "logs/streams/transcode.h"

#include "base/memory.h"
#include "base/text.h"

enum {
    INPUT_BLOCK = 16 * KIB,
    SAMPLE_SIZE = 256,
    FEWEST_UNMARKED_UNITS = 8,
    BYTE_ORDER_MARK = 0xfeff,
    REPLACEMENT = 0xfffd,
    HIGH_SURROGATE = 0xd800,
    LOW_SURROGATE = 0xdc00,
    SURROGATE_END = 0xe000,
    UNICODE_END = 0x110000,
};

struct encoding {
    size_t width;
    bool big_endian;
};

/* UTF-32's little-endian mark begins with UTF-16's, so it comes first. */
static const struct encoding encodings[] = {{4, false}, {4, true}, {2, false}, {2, true}};

struct transcoder {
    struct stream stream;
    struct encoding encoding;
    uint32_t high_surrogate;
    struct buffer input, output;
};

static uint32_t unit_at(struct encoding encoding, const char *bytes)
{
    uint32_t unit = 0;
    for (size_t i = 0; i < encoding.width; i++)
        unit = unit << 8 | (uint8_t)bytes[encoding.big_endian ? i : encoding.width - 1 - i];
    return unit;
}

static bool encoding_fits(struct encoding encoding, struct slice sample)
{
    size_t units = sample.size / encoding.width, ascii = 0;
    if (units > 0 && unit_at(encoding, sample.data) == BYTE_ORDER_MARK)
        return true;
    for (size_t i = 0; i < units; i++) {
        uint32_t unit = unit_at(encoding, sample.data + i * encoding.width);
        ascii += unit < 0x80 && (char_is_printable((char)unit) || char_is_space((char)unit));
    }
    return units >= FEWEST_UNMARKED_UNITS && ascii > units * 3 / 4;
}

static void transcode_unit(struct transcoder *self, uint32_t unit)
{
    uint32_t high = EXCHANGE(self->high_surrogate, 0);
    if (unit >= HIGH_SURROGATE && unit < LOW_SURROGATE)
        self->high_surrogate = unit;
    else if (unit >= LOW_SURROGATE && unit < SURROGATE_END)
        utf8_add(&self->output,
                 high ? 0x10000 + ((high - HIGH_SURROGATE) << 10) + (unit - LOW_SURROGATE)
                      : REPLACEMENT);
    else
        utf8_add(&self->output, unit < UNICODE_END ? unit : REPLACEMENT);
}

static ssize_t transcode_produce(struct stream *stream, char *into, size_t size, int64_t deadline)
{
    struct transcoder *self = (struct transcoder *)stream;
    while (self->output.size == 0) {
        char *block = buffer_reserve(&self->input, INPUT_BLOCK);
        ssize_t count = stream_read(stream->source, block, INPUT_BLOCK, deadline);
        if (count <= 0)
            return count;
        buffer_commit(&self->input, (size_t)count);

        size_t done = 0;
        for (; done + self->encoding.width <= self->input.size; done += self->encoding.width)
            transcode_unit(self, unit_at(self->encoding, self->input.data + done));
        buffer_drop_front(&self->input, done);
    }
    size = MIN(size, self->output.size);
    memcpy(into, self->output.data, size);
    buffer_drop_front(&self->output, size);
    return (ssize_t)size;
}

static void transcode_release(struct stream *stream)
{
    struct transcoder *self = (struct transcoder *)stream;
    buffer_free(&self->input);
    buffer_free(&self->output);
}

struct stream *transcode_open(struct stream *source)
{
    struct slice sample = slice_head(stream_peek(source, SAMPLE_SIZE), SAMPLE_SIZE);
    array_for_each (encoding, encodings) {
        if (!encoding_fits(*encoding, sample))
            continue;
        struct transcoder *self = heap_new(struct transcoder);
        self->stream = (struct stream){transcode_produce, transcode_release, .source = source};
        self->encoding = *encoding;
        return &self->stream;
    }
    return NULL;
}
