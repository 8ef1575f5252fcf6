/* A fuzzer's input as a stream, which gives it in small pieces as a pipe might. */
#pragma once

#include "base/memory.h"
#include "logs/streams/stream.h"

struct slice_stream {
    struct stream stream;
    struct slice rest;
};

static inline ssize_t slice_stream_produce(struct stream *stream, char *into, size_t size,
                                           UNUSED int64_t deadline)
{
    enum { PIECE = 509 };
    struct slice *rest = &((struct slice_stream *)stream)->rest;
    struct slice piece = slice_head(*rest, MIN(size, PIECE));
    memcpy(into, piece.data, piece.size);
    *rest = slice_from(*rest, piece.size);
    return (ssize_t)piece.size;
}

static inline struct stream *slice_stream_open(const uint8_t *data, size_t size)
{
    struct slice_stream *self = heap_new(struct slice_stream);
    *self = (struct slice_stream){{.produce = slice_stream_produce}, {(const char *)data, size}};
    return &self->stream;
}
