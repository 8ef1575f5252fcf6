/*
 * A slice is a view of text that someone else owns, with no NUL at its end. The slice_take_ and
 * slice_skip_ functions parse from its front: they advance the slice when they match, and leave
 * it alone when they do not. None of them backtracks.
 */
#pragma once

#include "base/macros.h"

struct slice {
    const char *data;
    size_t size;
};

#define SLICE(literal) ((struct slice){"" literal, sizeof(literal) - 1})
#define SLICE_NOT_FOUND SIZE_MAX

/* The arguments for printf's "%.*s". */
#define SLICE_ARGUMENTS(slice) (int)(slice).size, (slice).data ?: ""

/* NULL gives an empty slice. */
static inline struct slice slice_of(const char *text)
{
    return text ? (struct slice){text, strlen(text)} : SLICE("");
}

static inline struct slice slice_between(const char *start, const char *end)
{
    return (struct slice){start, (size_t)(end - start)};
}

/* The first `size` bytes, or all there are. */
static inline struct slice slice_head(struct slice text, size_t size)
{
    return (struct slice){text.data, MIN(size, text.size)};
}

/* What is left from `offset` on, which may lie past the end. */
static inline struct slice slice_from(struct slice text, size_t offset)
{
    offset = MIN(offset, text.size);
    return offset ? (struct slice){text.data + offset, text.size - offset} : text;
}

/* The byte at `index`, or NUL past the end. */
static inline char slice_at(struct slice text, size_t index)
{
    return index < text.size ? text.data[index] : '\0';
}

static inline bool slice_equals(struct slice a, struct slice b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool slice_is(struct slice text, const char *word)
{
    return slice_equals(text, slice_of(word));
}

static inline bool slice_starts_with(struct slice text, const char *prefix)
{
    return slice_is(slice_head(text, strlen(prefix)), prefix);
}

static inline bool slice_ends_with(struct slice text, const char *suffix)
{
    size_t size = strlen(suffix);
    return size <= text.size && slice_is(slice_from(text, text.size - size), suffix);
}

/* An offset, or SLICE_NOT_FOUND. */
size_t slice_find_bytes(struct slice text, struct slice needle);
size_t slice_find_last(struct slice text, const char *needle);

static inline size_t slice_find(struct slice text, const char *needle)
{
    return slice_find_bytes(text, (struct slice){needle, strlen(needle)});
}

static inline bool slice_contains(struct slice text, const char *needle)
{
    return slice_find(text, needle) != SLICE_NOT_FOUND;
}

bool slice_contains_ignoring_case(struct slice text, const char *needle);

/* Each takes a list that ends with NULL, as WORDS() makes. */
bool slice_is_any(struct slice text, const char *const *words);
bool slice_starts_with_any(struct slice text, const char *const *prefixes);
bool slice_contains_any(struct slice text, const char *const *needles);

struct slice slice_trim(struct slice text);
struct slice slice_trim_end(struct slice text);

/* The text before the first `separator`, or all of it. */
struct slice slice_before(struct slice text, const char *separator);
/* The text after the first `separator`, or nothing. */
struct slice slice_after(struct slice text, const char *separator);

static inline bool slice_skip(struct slice *text, const char *prefix)
{
    if (!slice_starts_with(*text, prefix))
        return false;
    *text = slice_from(*text, strlen(prefix));
    return true;
}

bool slice_skip_past(struct slice *text, const char *needle);
bool slice_skip_spaces(struct slice *text);

static inline bool slice_drop_suffix(struct slice *text, const char *suffix)
{
    if (!slice_ends_with(*text, suffix))
        return false;
    text->size -= strlen(suffix);
    return true;
}

/* Takes the text before `separator` and skips the separator, which must be there. */
bool slice_take_until(struct slice *text, const char *separator, struct slice *taken);
/* Takes the next of the fields that `separator` divides, such as a line. False at the end. */
bool slice_take_field(struct slice *text, char separator, struct slice *field);
/* Skips spaces, and takes what comes before the next one. */
struct slice slice_take_word(struct slice *text);

static inline struct slice slice_take_while(struct slice *text, bool (*accept)(char))
{
    size_t size = 0;
    while (size < text->size && accept(text->data[size]))
        size++;
    struct slice taken = slice_head(*text, size);
    *text = slice_from(*text, size);
    return taken;
}

/* These fail where there is no digit, or the number does not fit. Hex may start with 0x. */
bool slice_take_decimal(struct slice *text, uint64_t *value);
bool slice_take_signed(struct slice *text, int64_t *value);
bool slice_take_hex(struct slice *text, uint64_t *value);

/* Unlike <ctype.h>, these take any char and ignore the locale. */
static inline bool char_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool char_is_letter(char c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static inline bool char_is_hex(char c)
{
    return char_is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'f');
}

static inline bool char_is_alphanumeric(char c)
{
    return char_is_letter(c) || char_is_digit(c);
}

static inline bool char_is_word(char c)
{
    return char_is_alphanumeric(c) || c == '_';
}

static inline bool char_is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline bool char_is_printable(char c)
{
    return c >= ' ' && c <= '~';
}

/* The value of a digit for which char_is_hex() holds. */
static inline unsigned char_hex_value(char c)
{
    return (unsigned)(char_is_digit(c) ? c - '0' : (c | 0x20) - 'a' + 10);
}
