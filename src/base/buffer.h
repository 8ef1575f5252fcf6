/*
 * Bytes that grow at their end, on the heap. A NUL always follows them, so text in a buffer is a
 * C string as well. A zeroed struct is an empty buffer.
 */
#pragma once

#include "base/slice.h"

#include <stdarg.h>

struct buffer {
    char *data;
    size_t size, capacity;
};

#define AUTO_BUFFER AUTO(buffer_free)

/* Makes room for `size` more bytes and returns where they go; buffer_commit() then adds them. */
__attribute__((returns_nonnull)) char *buffer_reserve(struct buffer *buffer, size_t size);
void buffer_commit(struct buffer *buffer, size_t size);

void buffer_add_bytes(struct buffer *buffer, const void *bytes, size_t size);
void buffer_add_repeated(struct buffer *buffer, char c, size_t count);
PRINTF_LIKE(2) void buffer_format(struct buffer *buffer, const char *format, ...);
__attribute__((format(printf, 2, 0))) void buffer_vformat(struct buffer *buffer, const char *format,
                                                          va_list arguments);

static inline void buffer_add_slice(struct buffer *buffer, struct slice text)
{
    buffer_add_bytes(buffer, text.data, text.size);
}

/* NULL adds nothing. */
static inline void buffer_add(struct buffer *buffer, const char *text)
{
    buffer_add_slice(buffer, slice_of(text));
}

static inline void buffer_add_char(struct buffer *buffer, char c)
{
    buffer_add_bytes(buffer, &c, 1);
}

static inline const char *buffer_string(const struct buffer *buffer)
{
    return buffer->data ?: "";
}

static inline struct slice buffer_slice(const struct buffer *buffer)
{
    return (struct slice){buffer_string(buffer), buffer->size};
}

/* Shortens the buffer to at most `size` bytes, and keeps its memory. */
void buffer_truncate(struct buffer *buffer, size_t size);
void buffer_drop_front(struct buffer *buffer, size_t size);
void buffer_free(struct buffer *buffer);
