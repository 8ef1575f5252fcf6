#include "base/slice.h"

#include <strings.h>

/* memmem() first builds a table, which takes longer than searching a line does. */
size_t slice_find_bytes(struct slice text, struct slice needle)
{
    enum { LONG_TEXT = 512 };
    if (needle.size > text.size || text.size == 0)
        return SLICE_NOT_FOUND;
    if (text.size >= LONG_TEXT || needle.size == 0) {
        const char *found = memmem(text.data, text.size, needle.data, needle.size);
        return found ? (size_t)(found - text.data) : SLICE_NOT_FOUND;
    }
    /* The second byte is sought, since the first is often a space. */
    size_t anchor = needle.size > 1 && needle.data[0] == ' ', last = needle.size - 1;
    const char *end = text.data + text.size - last + anchor;
    for (const char *at = text.data + anchor;
         (at = memchr(at, needle.data[anchor], (size_t)(end - at))); at++) {
        const char *start = at - anchor;
        if (start[last] == needle.data[last] && memcmp(start, needle.data, last) == 0)
            return (size_t)(start - text.data);
    }
    return SLICE_NOT_FOUND;
}

size_t slice_find_last(struct slice text, const char *needle)
{
    for (size_t offset = text.size; offset-- > 0;)
        if (text.data[offset] == needle[0] && slice_starts_with(slice_from(text, offset), needle))
            return offset;
    return SLICE_NOT_FOUND;
}

bool slice_contains_ignoring_case(struct slice text, const char *needle)
{
    size_t size = strlen(needle);
    for (size_t offset = 0; offset + size <= text.size; offset++)
        if ((text.data[offset] | 0x20) == (needle[0] | 0x20) &&
            strncasecmp(text.data + offset, needle, size) == 0)
            return true;
    return false;
}

/* Most words of a list differ early, so none is measured first. */
static size_t common_length(struct slice text, const char *word)
{
    size_t length = 0;
    while (length < text.size && word[length] && word[length] == text.data[length])
        length++;
    return length;
}

bool slice_is_any(struct slice text, const char *const *words)
{
    for (; *words; words++)
        if (common_length(text, *words) == text.size && !(*words)[text.size])
            return true;
    return false;
}

bool slice_starts_with_any(struct slice text, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (**prefixes == slice_at(text, 0) && !(*prefixes)[common_length(text, *prefixes)])
            return true;
    return false;
}

bool slice_contains_any(struct slice text, const char *const *needles)
{
    for (; *needles; needles++)
        if (slice_contains(text, *needles))
            return true;
    return false;
}

struct slice slice_trim_end(struct slice text)
{
    while (text.size > 0 && char_is_space(text.data[text.size - 1]))
        text.size--;
    return text;
}

struct slice slice_trim(struct slice text)
{
    slice_skip_spaces(&text);
    return slice_trim_end(text);
}

struct slice slice_before(struct slice text, const char *separator)
{
    return slice_head(text, slice_find(text, separator));
}

struct slice slice_after(struct slice text, const char *separator)
{
    return slice_skip_past(&text, separator) ? text : slice_from(text, text.size);
}

bool slice_skip_past(struct slice *text, const char *needle)
{
    struct slice skipped;
    return slice_take_until(text, needle, &skipped);
}

bool slice_skip_spaces(struct slice *text)
{
    return slice_take_while(text, char_is_space).size > 0;
}

bool slice_take_until(struct slice *text, const char *separator, struct slice *taken)
{
    size_t offset = slice_find(*text, separator);
    if (offset == SLICE_NOT_FOUND)
        return false;
    *taken = slice_head(*text, offset);
    *text = slice_from(*text, offset + strlen(separator));
    return true;
}

bool slice_take_field(struct slice *text, char separator, struct slice *field)
{
    if (text->size == 0)
        return false;
    const char *end = memchr(text->data, separator, text->size);
    *field = end ? slice_between(text->data, end) : *text;
    *text = slice_from(*text, field->size + 1);
    return true;
}

static bool char_is_not_space(char c)
{
    return !char_is_space(c);
}

struct slice slice_take_word(struct slice *text)
{
    slice_skip_spaces(text);
    return slice_take_while(text, char_is_not_space);
}

static bool take_digits(struct slice *text, unsigned base, uint64_t *value)
{
    struct slice rest = *text;
    struct slice digits = slice_take_while(&rest, base == 16 ? char_is_hex : char_is_digit);
    if (digits.size == 0)
        return false;

    uint64_t sum = 0;
    for (size_t i = 0; i < digits.size; i++)
        if (__builtin_mul_overflow(sum, base, &sum) ||
            __builtin_add_overflow(sum, char_hex_value(digits.data[i]), &sum))
            return false;
    *value = sum;
    *text = rest;
    return true;
}

bool slice_take_decimal(struct slice *text, uint64_t *value)
{
    return take_digits(text, 10, value);
}

bool slice_take_signed(struct slice *text, int64_t *value)
{
    struct slice rest = *text;
    bool negative = slice_skip(&rest, "-");
    uint64_t magnitude;
    if (!take_digits(&rest, 10, &magnitude) || magnitude > INT64_MAX)
        return false;
    *value = negative ? -(int64_t)magnitude : (int64_t)magnitude;
    *text = rest;
    return true;
}

bool slice_take_hex(struct slice *text, uint64_t *value)
{
    struct slice rest = *text;
    if (!slice_skip(&rest, "0x"))
        slice_skip(&rest, "0X");
    if (!take_digits(&rest, 16, value))
        return false;
    *text = rest;
    return true;
}
