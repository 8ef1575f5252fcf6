#include "logs/parse/pattern.h"

#include <assert.h>

/* These bound the work of one attempt, and so keep a search linear on any line. */
enum { WORD_LIMIT = 256, NUMBER_LIMIT = 24 };

/* How far matching has come, in the line and in the pattern. */
struct position {
    struct slice text;
    const char *pattern;
    size_t field;
};

static bool is_open_ended(const char *pattern)
{
    return pattern[0] == '%' && (pattern[1] == 's' || pattern[1] == 'S');
}

/* The size of the field at the front of the text, or 0 if there is none. */
static size_t measure_field(char type, char follower, struct slice text, uint64_t *number)
{
    *number = 0;
    if (type == 'w') {
        size_t size = 0;
        while (size < text.size && !char_is_space(text.data[size]) && text.data[size] != follower)
            if (++size > WORD_LIMIT)
                return 0;
        return size;
    }
    struct slice digits = slice_head(text, NUMBER_LIMIT);
    bool negative = type == 'd' && slice_skip(&digits, "-");
    if (!(type == 'd' ? slice_take_decimal(&digits, number) : slice_take_hex(&digits, number)))
        return 0;
    if (negative)
        *number = -*number;
    return (size_t)(digits.data - text.data);
}

static bool match_directive(struct position *at, struct match *match)
{
    char type = at->pattern[1];
    at->pattern += 2;
    if (type == '$')
        return at->text.size == 0;
    if (type == '%')
        return slice_skip(&at->text, "%");
    if (type == '_') {
        slice_skip_spaces(&at->text);
        return true;
    }
    assert(at->field < MATCH_FIELD_LIMIT);
    size_t size = measure_field(type, *at->pattern, at->text, &match->number[at->field]);
    match->text[at->field++] = slice_head(at->text, size);
    at->text = slice_from(at->text, size);
    return size > 0;
}

/* Matches as far as the next open-ended field, or the end of the pattern. */
static bool match_segment(struct position *at, struct match *match)
{
    while (*at->pattern && !is_open_ended(at->pattern)) {
        if (*at->pattern == '%') {
            if (!match_directive(at, match))
                return false;
        } else if (*at->pattern == ' ') {
            if (!slice_skip_spaces(&at->text))
                return false;
            at->pattern++;
        } else {
            if (slice_at(at->text, 0) != *at->pattern++)
                return false;
            at->text = slice_from(at->text, 1);
        }
    }
    return true;
}

static bool could_start_at(struct slice text, size_t offset, char first)
{
    if (first != ' ')
        return text.data[offset] == first;
    return char_is_space(text.data[offset]) &&
           (offset == 0 || !char_is_space(text.data[offset - 1]));
}

/* How many bytes from `offset` on can be passed over, since no match of the pattern begins there.
 */
static size_t hopeless_bytes(struct slice text, size_t offset, const char *pattern)
{
    struct slice rest = slice_from(text, offset);
    if (*pattern == ' ' || rest.size == 0)
        return 0;
    const char *found = memchr(rest.data, *pattern, rest.size);
    return found ? (size_t)(found - rest.data) : rest.size;
}

/* Moves past the first or last place where the next segment fits, and gives the text before it. */
static bool seek_segment(struct position *at, bool last, struct match *match, struct slice *skipped)
{
    struct slice text = at->text;
    for (size_t i = 0; i < text.size; i++) {
        if (!last && (i += hopeless_bytes(text, i, at->pattern)) == text.size)
            break;
        size_t offset = last ? text.size - 1 - i : i;
        if (!could_start_at(text, offset, *at->pattern))
            continue;
        struct position attempt = {slice_from(text, offset), at->pattern, at->field};
        if (match_segment(&attempt, match)) {
            *skipped = slice_head(text, offset);
            *at = attempt;
            return true;
        }
    }
    return false;
}

static bool match_open_ended_fields(struct position *at, struct match *match)
{
    while (*at->pattern) {
        assert(at->field < MATCH_FIELD_LIMIT);
        bool last = at->pattern[1] == 'S';
        match->number[at->field] = 0;
        struct slice *field = &match->text[at->field++];
        at->pattern += 2;
        if (!*at->pattern)
            *field = EXCHANGE(at->text, slice_from(at->text, at->text.size));
        else if (!seek_segment(at, last, match, field))
            return false;
    }
    match->rest = at->text;
    return true;
}

__attribute__((noinline)) static bool match_line(struct slice line, const char *pattern,
                                                 struct match *match)
{
    struct match unwanted;
    match = match ?: &unwanted;
    struct position at = {slice_trim(line), pattern, 0};
    match->start = at.text.data;
    return match_segment(&at, match) && match_open_ended_fields(&at, match);
}

bool pattern_match(struct slice line, const char *pattern, struct match *match)
{
    /* Most lines fail most patterns at their first byte, before a call has to be set up. */
    char first = slice_at(line, 0);
    if (first != *pattern && *pattern != '%' && *pattern && !char_is_space(first))
        return false;
    return match_line(line, pattern, match);
}

bool pattern_find(struct slice line, const char *pattern, struct match *match)
{
    if (hopeless_bytes(line, 0, pattern) == line.size)
        return false;
    struct match unwanted;
    match = match ?: &unwanted;
    struct position at = {slice_trim(line), pattern, 0};
    struct slice before;
    if (!seek_segment(&at, false, match, &before))
        return false;
    match->start = before.data + before.size;
    return match_open_ended_fields(&at, match);
}

bool pattern_match_any(struct slice line, const char *const *patterns, struct match *match)
{
    for (; *patterns; patterns++)
        if (pattern_match(line, *patterns, match))
            return true;
    return false;
}

bool pattern_find_any(struct slice line, const char *const *patterns, struct match *match)
{
    for (; *patterns; patterns++)
        if (pattern_find(line, *patterns, match))
            return true;
    return false;
}

const char *pattern_locate(struct slice line, const char *const *patterns)
{
    struct match match;
    return pattern_find_any(line, patterns, &match) ? match.start : NULL;
}

size_t pattern_split(struct slice line, const char *const *patterns)
{
    struct match unwanted;
    size_t earliest = line.size;
    for (; *patterns; patterns++) {
        struct slice head = slice_head(line, earliest);
        for (size_t offset = 1; (offset += hopeless_bytes(head, offset, *patterns)) < earliest;
             offset++) {
            struct position at = {slice_from(line, offset), *patterns, 0};
            if (could_start_at(line, offset, **patterns) && match_segment(&at, &unwanted))
                earliest = offset;
        }
    }
    return earliest;
}
