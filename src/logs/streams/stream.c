#include "logs/streams/stream.h"

#include "base/clock.h"
#include "base/memory.h"

#include <poll.h>
#include <stdio.h>

enum { PEEK_WAIT_MS = 100 };

struct descriptor_stream {
    struct stream stream;
    int fd;
};

static ssize_t descriptor_produce(struct stream *stream, char *into, size_t size, int64_t deadline)
{
    struct pollfd input = {((struct descriptor_stream *)stream)->fd, POLLIN, 0};
    for (;;) {
        int ready = poll(&input, 1, deadline == NO_DEADLINE ? -1 : clock_ms_until(deadline));
        if (ready == 0)
            return STREAM_SILENT;
        ssize_t count = ready > 0 ? read(input.fd, into, size) : -1;
        if (count >= 0)
            return count;
        if (errno != EINTR && errno != EAGAIN)
            return stream_fail(stream, "%s", strerror(errno));
    }
}

struct stream *stream_open_descriptor(int fd)
{
    struct descriptor_stream *descriptor = heap_new(struct descriptor_stream);
    descriptor->stream.produce = descriptor_produce;
    descriptor->fd = fd;
    return &descriptor->stream;
}

static ssize_t nothing_produce(UNUSED struct stream *stream, UNUSED char *into, UNUSED size_t size,
                               UNUSED int64_t deadline)
{
    return STREAM_END;
}

struct stream *stream_open_memory(void)
{
    struct stream *stream = heap_new(struct stream);
    stream->produce = nothing_produce;
    return stream;
}

void stream_close(struct stream *stream)
{
    if (stream->release)
        stream->release(stream);
    buffer_free(&stream->ahead);
    free(stream);
}

static ssize_t stream_produce(struct stream *stream, char *into, size_t size, int64_t deadline)
{
    ssize_t count = stream->failed ? STREAM_FAILED : stream->produce(stream, into, size, deadline);
    if (count > 0)
        stream->produced += (size_t)count;
    return count;
}

ssize_t stream_read(struct stream *stream, char *into, size_t size, int64_t deadline)
{
    if (stream->ahead.size == 0)
        return stream_produce(stream, into, size, deadline);
    size = MIN(size, stream->ahead.size);
    memcpy(into, stream->ahead.data, size);
    buffer_drop_front(&stream->ahead, size);
    return (ssize_t)size;
}

struct slice stream_peek(struct stream *stream, size_t size)
{
    struct buffer *ahead = &stream->ahead;
    int64_t deadline = clock_monotonic_ms() + PEEK_WAIT_MS;
    while (ahead->size < size) {
        size_t wanted = size - ahead->size;
        ssize_t count = stream_produce(stream, buffer_reserve(ahead, wanted), wanted,
                                       ahead->size ? deadline : NO_DEADLINE);
        buffer_commit(ahead, (size_t)MAX(count, 0));
        if (count <= 0)
            break;
    }
    return buffer_slice(ahead);
}

ssize_t stream_fail(struct stream *stream, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(stream->error.message, sizeof stream->error.message, format, arguments);
    va_end(arguments);
    stream->failed = true;
    return STREAM_FAILED;
}

const char *stream_failure(const struct stream *stream)
{
    const char *deepest = NULL;
    for (; stream; stream = stream->source)
        if (stream->failed)
            deepest = stream->error.message;
    return deepest;
}
