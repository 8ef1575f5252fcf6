/*
 * Bytes that are read once, from front to back: a file, a pipe, a member of an archive, or another
 * stream decompressed or transcoded. A reader may look ahead to learn what it has before it, and
 * may set a deadline, since a pipe can stay open and silent for ever.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Deadlines are times of clock_monotonic_ms(). Bytes that are at hand are read even after one. */
#define NO_DEADLINE INT64_MAX

/* What a read gives in place of a number of bytes. */
enum { STREAM_END = 0, STREAM_FAILED = -1, STREAM_SILENT = -2 };

/* Each kind of stream is a struct on the heap that begins with this one. */
struct stream {
    ssize_t (*produce)(struct stream *stream, char *into, size_t size, int64_t deadline);
    void (*release)(struct stream *stream); /* optional */
    struct stream *source;                  /* what it is made from, if anything; borrowed */
    struct buffer ahead;
    uint64_t produced;
    bool failed;
    struct error error;
};

/* The descriptor stays the caller's. */
struct stream *stream_open_descriptor(int fd);
/* It ends after what its maker adds to `ahead`. */
struct stream *stream_open_memory(void);
void stream_close(struct stream *stream);
DEFINE_CLEANUP(struct stream *, stream_close)
#define AUTO_STREAM AUTO(stream_close_at)

/* Reads at least one byte and at most `size`. */
ssize_t stream_read(struct stream *stream, char *into, size_t size, int64_t deadline);

/*
 * The next bytes, which are left to be read: `size` or more, unless the stream ends, or is a pipe
 * that pauses after some. Valid until the next call.
 */
struct slice stream_peek(struct stream *stream, size_t size);

/* For a `produce` function: records why the stream cannot go on, and returns STREAM_FAILED. */
PRINTF_LIKE(2) ssize_t stream_fail(struct stream *stream, const char *format, ...);

/* Why this stream or one beneath it has failed, or NULL. */
const char *stream_failure(const struct stream *stream);
