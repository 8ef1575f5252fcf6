#include "base/buffer.h"

#include "base/memory.h"

#include <stdio.h>

enum { USUAL_LINE = 120 };

char *buffer_reserve(struct buffer *buffer, size_t size)
{
    if (size >= buffer->capacity - buffer->size) {
        if (size > PTRDIFF_MAX)
            memory_exhausted();
        buffer->capacity = MAX(buffer->size + size + 1, 2 * buffer->capacity + USUAL_LINE);
        buffer->data = xreallocarray(buffer->data, buffer->capacity, 1);
        buffer->data[buffer->size] = '\0';
    }
    return buffer->data + buffer->size;
}

void buffer_commit(struct buffer *buffer, size_t size)
{
    buffer->size += size;
    buffer->data[buffer->size] = '\0';
}

void buffer_add_bytes(struct buffer *buffer, const void *bytes, size_t size)
{
    if (size == 0)
        return;
    memcpy(buffer_reserve(buffer, size), bytes, size);
    buffer_commit(buffer, size);
}

void buffer_add_repeated(struct buffer *buffer, char c, size_t count)
{
    memset(buffer_reserve(buffer, count), c, count);
    buffer_commit(buffer, count);
}

void buffer_vformat(struct buffer *buffer, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    int printed = vsnprintf(buffer_reserve(buffer, USUAL_LINE), USUAL_LINE + 1, format, arguments);
    size_t size = printed > 0 ? (size_t)printed : 0;
    if (size > USUAL_LINE)
        vsnprintf(buffer_reserve(buffer, size), size + 1, format, again);
    va_end(again);
    buffer_commit(buffer, size);
}

void buffer_format(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(buffer, format, arguments);
    va_end(arguments);
}

void buffer_truncate(struct buffer *buffer, size_t size)
{
    if (size < buffer->size) {
        buffer->size = size;
        buffer->data[size] = '\0';
    }
}

void buffer_drop_front(struct buffer *buffer, size_t size)
{
    struct slice kept = slice_from(buffer_slice(buffer), size);
    if (kept.size > 0)
        memmove(buffer->data, kept.data, kept.size);
    buffer_truncate(buffer, kept.size);
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}
