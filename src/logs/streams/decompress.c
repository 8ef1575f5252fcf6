#include "logs/streams/decompress.h"

#include "base/isal.h"
#include "base/memory.h"

#include <lzma.h>
#include <zstd.h>

enum { INPUT_BLOCK = 64 * KIB, LONGEST_MAGIC = 6, XZ_MEMORY_LIMIT = 256 * MIB };

struct decompressor;

struct codec {
    const char *name;
    struct slice magic;
    void (*start)(struct decompressor *self);
    /* Takes from the input and adds to the output, as far as either goes. False for bad data. */
    bool (*step)(struct decompressor *self);
    void (*release)(struct stream *stream);
};

struct decompressor {
    struct stream stream;
    const struct codec *codec;
    union {
        struct inflate_state gzip;
        ZSTD_DCtx *zstd;
        lzma_stream xz;
    };
    bool between_frames; /* files may be concatenated, so the input can end here and only here */
    struct slice input;
    char *output;
    size_t room;
    char block[INPUT_BLOCK];
};

static void record_step(struct decompressor *self, size_t input_left, size_t room_left)
{
    self->input = slice_from(self->input, self->input.size - input_left);
    self->output += self->room - room_left;
    self->room = room_left;
}

static void gzip_start(struct decompressor *self)
{
    isal_inflate_init(&self->gzip);
    self->gzip.crc_flag = ISAL_GZIP;
}

static bool gzip_step(struct decompressor *self)
{
    struct inflate_state *state = &self->gzip;
    if (self->between_frames)
        gzip_start(self);
    state->next_in = (uint8_t *)self->input.data;
    state->avail_in = (uint32_t)self->input.size;
    state->next_out = (uint8_t *)self->output;
    state->avail_out = (uint32_t)self->room;
    int status = isal_inflate(state);
    record_step(self, state->avail_in, state->avail_out);
    self->between_frames = state->block_state == ISAL_BLOCK_FINISH;
    return status == ISAL_DECOMP_OK;
}

static void zstd_start(struct decompressor *self)
{
    self->zstd = ZSTD_createDCtx();
    if (!self->zstd)
        memory_exhausted();
}

static bool zstd_step(struct decompressor *self)
{
    ZSTD_inBuffer in = {self->input.data, self->input.size, 0};
    ZSTD_outBuffer out = {self->output, self->room, 0};
    size_t status = ZSTD_decompressStream(self->zstd, &out, &in);
    record_step(self, in.size - in.pos, out.size - out.pos);
    self->between_frames = status == 0;
    return !ZSTD_isError(status);
}

static void zstd_release(struct stream *stream)
{
    ZSTD_freeDCtx(((struct decompressor *)stream)->zstd);
}

static void xz_start(struct decompressor *self)
{
    if (lzma_stream_decoder(&self->xz, XZ_MEMORY_LIMIT, 0) != LZMA_OK)
        memory_exhausted();
}

static bool xz_step(struct decompressor *self)
{
    lzma_stream *state = &self->xz;
    if (self->between_frames)
        xz_start(self);
    state->next_in = (const uint8_t *)self->input.data;
    state->avail_in = self->input.size;
    state->next_out = (uint8_t *)self->output;
    state->avail_out = self->room;
    lzma_ret status = lzma_code(state, LZMA_RUN);
    record_step(self, state->avail_in, state->avail_out);
    self->between_frames = status == LZMA_STREAM_END;
    return status == LZMA_OK || status == LZMA_STREAM_END || status == LZMA_BUF_ERROR;
}

static void xz_release(struct stream *stream)
{
    lzma_end(&((struct decompressor *)stream)->xz);
}

static const struct codec codecs[] = {
    {"gzip", {"\x1f\x8b\x08", 3}, gzip_start, gzip_step, NULL},
    {"zstd", {"\x28\xb5\x2f\xfd", 4}, zstd_start, zstd_step, zstd_release},
    {"zstd", {"\x50\x2a\x4d\x18", 4}, zstd_start, zstd_step, zstd_release}, /* pzstd's */
    {"xz", {"\3757zXZ\0", 6}, xz_start, xz_step, xz_release},
};

/* A codec may hold output back, so it is asked before more input is waited for. */
static bool decompress_at_hand(struct decompressor *self)
{
    if (self->between_frames) {
        while (self->input.size && self->input.data[0] == '\0') /* padding */
            self->input = slice_from(self->input, 1);
        if (self->input.size == 0)
            return true;
    }
    return self->codec->step(self);
}

static ssize_t decompress_produce(struct stream *stream, char *into, size_t size, int64_t deadline)
{
    struct decompressor *self = (struct decompressor *)stream;
    self->output = into;
    self->room = size;
    for (;;) {
        if (!decompress_at_hand(self))
            stream_fail(stream, "damaged %s data", self->codec->name);
        if (self->output > into)
            return self->output - into;
        if (stream->failed)
            return STREAM_FAILED;
        if (self->input.size > 0)
            continue;

        ssize_t count = stream_read(stream->source, self->block, sizeof self->block, deadline);
        if (count == STREAM_END && !self->between_frames)
            return stream_fail(stream, "the %s data is cut short", self->codec->name);
        if (count <= 0)
            return count;
        self->input = (struct slice){self->block, (size_t)count};
    }
}

struct stream *decompress_open(struct stream *source)
{
    struct slice head = stream_peek(source, LONGEST_MAGIC);
    array_for_each (codec, codecs) {
        if (!slice_equals(slice_head(head, codec->magic.size), codec->magic))
            continue;
        struct decompressor *self = heap_new(struct decompressor);
        self->stream = (struct stream){decompress_produce, codec->release, .source = source};
        self->codec = codec;
        self->input = SLICE("");
        codec->start(self);
        return &self->stream;
    }
    return NULL;
}
