/*
 * The one reader of untrusted binary data. A read past the end yields zero and marks the cursor
 * as failed for good, so a parser reads a whole record and checks once; the position at which it
 * failed stays for the error message. Numbers are little-endian.
 */
#pragma once

#include "base/slice.h"

struct cursor {
    const uint8_t *data;
    size_t size, position;
    bool failed;
};

static inline struct cursor cursor_over(const void *data, size_t size)
{
    return (struct cursor){.data = data, .size = size};
}

static inline size_t cursor_remaining(const struct cursor *cursor)
{
    return cursor->failed ? 0 : cursor->size - cursor->position;
}

/* Passes `size` bytes and returns where they begin, or NULL if there are not that many. */
static inline const void *cursor_take(struct cursor *cursor, uint64_t size)
{
    if (__builtin_expect(size > cursor_remaining(cursor) || !cursor->data, false)) {
        cursor->failed = true;
        return NULL;
    }
    cursor->position += size;
    return cursor->data + cursor->position - size;
}

/* Copies `size` bytes out, or zeroes. */
static inline bool cursor_read(struct cursor *cursor, void *into, size_t size)
{
    const void *bytes = cursor_take(cursor, size);
    if (bytes)
        memcpy(into, bytes, size);
    else
        memset(into, 0, size);
    return bytes != NULL;
}

/* An unsigned number of up to eight bytes. */
static inline uint64_t cursor_unsigned(struct cursor *cursor, size_t size)
{
    uint64_t value = 0;
    if (size <= sizeof value)
        cursor_read(cursor, &value, size);
    else
        cursor->failed = true;
    return value;
}

#define cursor_u8(cursor) ((uint8_t)cursor_unsigned(cursor, 1))
#define cursor_u16(cursor) ((uint16_t)cursor_unsigned(cursor, 2))
#define cursor_u32(cursor) ((uint32_t)cursor_unsigned(cursor, 4))
#define cursor_u64(cursor) cursor_unsigned(cursor, 8)

static inline uint64_t cursor_leb128(struct cursor *cursor, bool is_signed)
{
    uint64_t value = 0;
    unsigned shift = 0;
    uint8_t byte;
    do {
        byte = cursor_u8(cursor);
        if (shift < 64) {
            value |= (uint64_t)(byte & 0x7f) << shift;
            shift += 7;
        }
    } while (byte & 0x80);
    if (is_signed && shift < 64 && (byte & 0x40))
        value |= UINT64_MAX << shift;
    return value;
}

#define cursor_uleb128(cursor) cursor_leb128(cursor, false)
#define cursor_sleb128(cursor) ((int64_t)cursor_leb128(cursor, true))

static inline void cursor_seek(struct cursor *cursor, uint64_t position)
{
    if (position > cursor->size)
        cursor->failed = true;
    if (!cursor->failed)
        cursor->position = position;
}

/* A string that ends with a NUL inside the data, or "". */
static inline const char *cursor_string(struct cursor *cursor)
{
    size_t left = cursor_remaining(cursor);
    size_t length = left ? strnlen((const char *)cursor->data + cursor->position, left) : 0;
    return cursor_take(cursor, length + 1) ?: "";
}

/* Passes `size` bytes and returns a cursor over just those. */
static inline struct cursor cursor_split(struct cursor *cursor, uint64_t size)
{
    const void *data = cursor_take(cursor, size);
    return (struct cursor){.data = data, .size = data ? size : 0, .failed = !data};
}
