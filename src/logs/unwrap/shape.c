#include "logs/unwrap/shape.h"

#include "base/hash.h"

enum { EPOCH_DIGITS = 10, SHORTEST_HEX_ID = 4 };

/* Words that stand for one another. */
static const char *const *const word_classes[] = {
    WORDS("TRACE", "DEBUG", "INFO", "NOTICE", "WARN", "WARNING", "ERROR", "SEVERE", "CRITICAL",
          "FATAL"),
    WORDS("trace", "debug", "info", "notice", "warn", "warning", "error", "critical", "fatal"),
    WORDS("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"),
    WORDS("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"),
};

static bool is_made_of(struct slice word, bool (*accept)(char))
{
    return slice_take_while(&word, accept).size > 0 && word.size == 0;
}

struct slice shape_take_field(struct slice *text)
{
    size_t length = 0;
    while (length < text->size &&
           (text->data[length] != ' ' || (length > 0 && text->data[length - 1] == '[')))
        length++;
    struct slice field = slice_head(*text, length);
    *text = slice_from(*text, length + 1);
    return field;
}

static bool words_differ_in_numbers(struct slice a, struct slice b)
{
    if (a.size == b.size && a.size >= SHORTEST_HEX_ID && is_made_of(a, char_is_hex) &&
        is_made_of(b, char_is_hex))
        return true;
    while (a.size > 0 && b.size > 0) {
        if (char_is_digit(a.data[0])) {
            slice_take_while(&a, char_is_digit);
            if (slice_take_while(&b, char_is_digit).size == 0)
                return false;
        } else if (a.data[0] != b.data[0] || !slice_equals(slice_take_while(&a, char_is_letter),
                                                           slice_take_while(&b, char_is_letter))) {
            return false;
        }
    }
    return a.size == b.size;
}

static bool words_share_class(struct slice a, struct slice b)
{
    if (!char_is_letter(slice_at(a, 0)) || !char_is_letter(slice_at(b, 0)) ||
        b.size > strlen("CRITICAL"))
        return false;
    array_for_each (class, word_classes)
        if (slice_is_any(a, *class))
            return slice_is_any(b, *class);
    return false;
}

/* Whether a clock begins here: 12:00, 2024-05, 14.53, or seconds since 1970. */
static bool starts_clock(struct slice text)
{
    size_t digits = slice_take_while(&text, char_is_digit).size;
    return digits >= EPOCH_DIGITS || (digits > 0 && text.size > 1 && strchr(":.-/", text.data[0]) &&
                                      char_is_digit(text.data[1]));
}

static bool is_in_clock(char c)
{
    return c == ':' || c == '.' || c == '-' || c == '/' || c == ',' || c == '+';
}

static bool names_source_line(struct slice text)
{
    return slice_starts_with_any(
        text, WORDS(".c:", ".cc:", ".cpp:", ".h:", ".go:", ".java:", ".py:", ".rb:", ".rs:"));
}

/*
 * Most lines that lack a field show it in their first byte. Words that stand for one another differ
 * in a number, or are all of one case.
 */
static bool could_stand_for(char first, char expected)
{
    if (first == expected || (char_is_hex(first) && char_is_hex(expected)))
        return true;
    return char_is_letter(first) && char_is_letter(expected) && (first ^ expected) < ('a' ^ 'A');
}

enum { LETTER = 1, DIGIT = 2 };

/* Takes letters and digits, and says which of the two there were. */
static struct slice take_word(struct slice *text, unsigned *kinds)
{
    static const uint8_t kind_of[UINT8_MAX + 1] = {
        ['0' ... '9'] = DIGIT, ['A' ... 'Z'] = LETTER, ['a' ... 'z'] = LETTER};
    const char *at = text->data, *end = at + text->size;
    unsigned seen = 0;
    for (; at < end && kind_of[(uint8_t)*at]; at++)
        seen |= kind_of[(uint8_t)*at];
    struct slice word = slice_between(text->data, at);
    *text = slice_between(at, end);
    *kinds = seen;
    return word;
}

bool shape_take(struct slice *text, struct slice model, uint64_t *identity)
{
    if (model.size > 0 && !could_stand_for(slice_at(*text, 0), model.data[0]))
        return false;
    struct slice rest = *text;
    uint64_t hash = *identity;
    bool changeable = false;
    while (model.size > 0) {
        char c = model.data[0];
        if (!char_is_alphanumeric(c)) {
            if (slice_at(rest, 0) != c)
                return false;
            changeable = (changeable && is_in_clock(c)) || (c == '.' && names_source_line(model));
            model = slice_from(model, 1 + (c == '[' && slice_at(model, 1) == ' '));
            rest = slice_from(rest, 1 + (c == '[' && slice_at(rest, 1) == ' '));
            continue;
        }
        changeable = changeable || (char_is_digit(c) && starts_clock(model));
        unsigned kinds;
        struct slice expected = take_word(&model, &kinds), word = take_word(&rest, &kinds);
        if (!slice_equals(expected, word) && !words_differ_in_numbers(expected, word) &&
            !words_share_class(expected, word))
            return false;
        if (!changeable && kinds & DIGIT)
            hash = hash_slice(hash, word);
    }
    *text = rest;
    *identity = hash;
    return true;
}

bool shape_has_clock(struct slice field)
{
    for (size_t i = 0; i < field.size; i++)
        if (char_is_digit(field.data[i]) && (i == 0 || !char_is_alphanumeric(field.data[i - 1])) &&
            starts_clock(slice_from(field, i)))
            return true;
    return false;
}

bool shape_begins_alike(struct slice text, struct slice model)
{
    while (model.size > 0) {
        if (char_is_alphanumeric(model.data[0])) {
            slice_take_while(&model, char_is_alphanumeric);
            if (slice_take_while(&text, char_is_alphanumeric).size == 0)
                return false;
        } else if (slice_at(text, 0) == model.data[0]) {
            model = slice_from(model, 1);
            text = slice_from(text, 1);
        } else {
            return false;
        }
    }
    return true;
}
