#include "logs/streams/transcode.h"

#include "base/debug.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/unicode.h"

enum { INPUT_BLOCK = 64 * KIB, SAMPLE_SIZE = 256, FEWEST_UNMARKED_UNITS = 8 };

struct encoding {
    enum unicode_form form;
    const char *mark; /* of byte order; it is one unit long */
    size_t low_byte;  /* the place in a unit of an ASCII character's only byte that is not 0 */
};

/* UTF-32's little-endian mark begins with UTF-16's, so it comes first. */
static const struct encoding encodings[] = {
    {UTF32_LITTLE_ENDIAN, "\xff\xfe\0\0", 0},
    {UTF32_BIG_ENDIAN, "\0\0\xfe\xff", 3},
    {UTF16_LITTLE_ENDIAN, "\xff\xfe", 0},
    {UTF16_BIG_ENDIAN, "\xfe\xff", 1},
};

struct transcoder {
    struct stream stream;
    enum unicode_form form;
    struct buffer input, output;
};

static bool is_ascii_unit(struct slice unit, size_t low_byte)
{
    for (size_t i = 0; i < unit.size; i++)
        if ((unit.data[i] != '\0') != (i == low_byte))
            return false;
    return char_is_printable(unit.data[low_byte]) || char_is_space(unit.data[low_byte]);
}

/* A piece cut from a longer log has no mark, but no other text has a NUL beside each letter. */
static bool encoding_fits(const struct encoding *encoding, struct slice sample)
{
    size_t size = unicode_unit_size(encoding->form), units = sample.size / size, ascii = 0;
    if (slice_equals(slice_head(sample, size), (struct slice){encoding->mark, size}))
        return true;
    for (size_t i = 0; i < units; i++)
        ascii += is_ascii_unit((struct slice){sample.data + i * size, size}, encoding->low_byte);
    return units >= FEWEST_UNMARKED_UNITS && ascii > units * 3 / 4;
}

/* Reads a block, and decodes what there is of whole characters. */
static ssize_t transcode_block(struct transcoder *self, int64_t deadline)
{
    char *block = buffer_reserve(&self->input, INPUT_BLOCK);
    ssize_t count = stream_read(self->stream.source, block, INPUT_BLOCK, deadline);
    if (count < 0)
        return count;
    buffer_commit(&self->input, (size_t)count);

    struct slice rest = buffer_slice(&self->input);
    if (count == STREAM_END)
        text_add_spelled_bytes(&self->output, EXCHANGE(rest, SLICE("")));
    else if (!unicode_decode(self->form, &rest, &self->output))
        return stream_fail(&self->stream, "is in UTF-16, for which the C library has no converter");
    buffer_drop_front(&self->input, self->input.size - rest.size);
    return count;
}

static ssize_t transcode_produce(struct stream *stream, char *into, size_t size, int64_t deadline)
{
    struct transcoder *self = (struct transcoder *)stream;
    while (self->output.size == 0) {
        ssize_t count = transcode_block(self, deadline);
        if (count <= 0 && self->output.size == 0)
            return count;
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
        if (!encoding_fits(encoding, sample))
            continue;
        debug("logs", "the text is in UTF-%zu", unicode_unit_size(encoding->form) * 8);
        struct transcoder *self = heap_new(struct transcoder);
        self->stream = (struct stream){transcode_produce, transcode_release, .source = source};
        self->form = encoding->form;
        return &self->stream;
    }
    return NULL;
}
