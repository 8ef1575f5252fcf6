#include "target/cxx_string.h"

static const char *text_of_length(struct target *target, uint64_t address, uint64_t length,
                                  size_t limit, struct arena *arena)
{
    const char *text = length <= limit ? target_string(target, address, length + 1, arena) : NULL;
    return text && strlen(text) == length ? text : NULL;
}

const char *target_libstdcxx_string(struct target *target, uint64_t object, size_t limit,
                                    struct arena *arena)
{
    struct layout {
        uint64_t text, length, capacity; /* a short text lies in place of the capacity */
    } string;
    if (!target_read(target, object, &string, sizeof string))
        return NULL;
    bool is_short = string.text == object + offsetof(struct layout, capacity);
    if (!is_short && string.capacity < string.length)
        return NULL;
    return text_of_length(target, string.text, string.length, limit, arena);
}

/* The lowest bit marks a long string. A short one has its length in the rest of the first byte. */
const char *target_libcxx_string(struct target *target, uint64_t object, size_t limit,
                                 struct arena *arena)
{
    struct {
        uint64_t capacity, length, text;
    } string;
    if (!target_read(target, object, &string, sizeof string))
        return NULL;
    if (string.capacity & 1)
        return string.length < string.capacity
                   ? text_of_length(target, string.text, string.length, limit, arena)
                   : NULL;
    return text_of_length(target, object + 1, (uint8_t)string.capacity / 2,
                          MIN(limit, sizeof string - 2), arena);
}
