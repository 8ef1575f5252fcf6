#include "base/text.h"

#include "base/clock.h"

#include <inttypes.h>
#include <stdio.h>

enum { REPLACEMENT_CHARACTER = 0xfffd, LAST_CHARACTER = 0x10ffff };

static bool is_continuation(char byte)
{
    return (byte & 0xc0) == 0x80;
}

static bool is_character(uint32_t value)
{
    return value <= LAST_CHARACTER && (value < 0xd800 || value > 0xdfff);
}

static size_t encoded_size(uint32_t character)
{
    return 1U + (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
}

uint32_t utf8_take(struct slice *text)
{
    uint8_t lead = (uint8_t)slice_at(*text, 0);
    *text = slice_from(*text, 1);
    if (lead < 0x80)
        return lead;
    if (lead < 0xc2 || lead > 0xf4)
        return UTF8_INVALID;

    size_t more = 1U + (lead >= 0xe0) + (lead >= 0xf0);
    uint32_t character = lead & (0x3fU >> more);
    for (size_t i = 0; i < more; i++) {
        if (!is_continuation(slice_at(*text, i)))
            return UTF8_INVALID;
        character = character << 6 | (text->data[i] & 0x3f);
    }
    if (!is_character(character) || encoded_size(character) != more + 1)
        return UTF8_INVALID;
    *text = slice_from(*text, more);
    return character;
}

void utf8_add(struct buffer *out, uint32_t character)
{
    static const uint8_t lead_bits[] = {0x00, 0xc0, 0xe0, 0xf0};
    if (!is_character(character))
        character = REPLACEMENT_CHARACTER;
    size_t more = encoded_size(character) - 1;
    buffer_add_char(out, (char)(lead_bits[more] | character >> (6 * more)));
    while (more-- > 0)
        buffer_add_char(out, (char)(0x80 | ((character >> (6 * more)) & 0x3f)));
}

void utf8_add_repaired(struct buffer *out, struct slice text)
{
    while (text.size > 0) {
        struct slice first = slice_head(text, 1);
        uint32_t character = utf8_take(&text);
        if (character == UTF8_INVALID)
            text_add_spelled_bytes(out, first);
        else
            utf8_add(out, character);
    }
}

size_t utf8_length(struct slice text)
{
    size_t length = 0;
    for (; text.size > 0; length++)
        utf8_take(&text);
    return length;
}

struct slice utf8_head(struct slice text, size_t size)
{
    enum { MOST_CONTINUATIONS = 3 };
    for (int i = 0; i < MOST_CONTINUATIONS && size > 0 && is_continuation(slice_at(text, size));
         i++)
        size--;
    return slice_head(text, size);
}

bool character_is_control(uint32_t character)
{
    return character < 0x20 || (character >= 0x7f && character < 0xa0) ||
           (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

void text_add_spelled_bytes(struct buffer *out, struct slice bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        buffer_format(out, "\\x%02x", (uint8_t)bytes.data[i]);
}

/* Takes a character that is not printable ASCII, and adds it or its escape. */
static void add_unusual_character(struct buffer *out, struct slice *text)
{
    struct slice first = slice_head(*text, 1);
    uint32_t character = utf8_take(text);
    if (character == '\n' || character == '\t')
        buffer_add(out, character == '\n' ? "\\n" : "\\t");
    else if (character < 0x80 || character == UTF8_INVALID)
        text_add_spelled_bytes(out, first);
    else if (character_is_control(character))
        buffer_format(out, "\\u%04" PRIx32, character);
    else
        utf8_add(out, character);
}

void text_add_escaped(struct buffer *out, struct slice text)
{
    while (text.size > 0) {
        buffer_add_slice(out, slice_take_while(&text, char_is_printable));
        if (text.size > 0)
            add_unusual_character(out, &text);
    }
}

static struct slice take_unbreakable(struct slice *text)
{
    slice_skip_spaces(text);
    size_t size = 0;
    for (bool quoted = false; size < text->size && (quoted || text->data[size] != ' '); size++)
        quoted ^= text->data[size] == '`';
    struct slice taken = slice_head(*text, size);
    *text = slice_from(*text, size);
    return taken;
}

void text_add_wrapped(struct buffer *out, struct slice text, size_t column, size_t indent,
                      size_t width)
{
    bool first = true;
    for (struct slice word; (word = take_unbreakable(&text)).size > 0; first = false) {
        size_t length = utf8_length(word);
        if (!first && column + 1 + length > width) {
            buffer_add_char(out, '\n');
            column = 0;
        }
        size_t gap = column < indent ? indent - column : column > 0 && !first;
        buffer_add_repeated(out, ' ', gap);
        buffer_add_slice(out, word);
        column += gap + length;
    }
    buffer_add_char(out, '\n');
}

static bool is_plain_in_shell(char c)
{
    return char_is_word(c) || (c && strchr("@%+=:,./-", c));
}

void text_add_shell_word(struct buffer *out, const char *word)
{
    struct slice rest = slice_of(word);
    if (slice_take_while(&rest, is_plain_in_shell).size > 0 && rest.size == 0) {
        buffer_add(out, word);
        return;
    }
    buffer_add_char(out, '\'');
    for (; *word; word++)
        buffer_add_slice(out, *word == '\'' ? SLICE("'\\''") : (struct slice){word, 1});
    buffer_add_char(out, '\'');
}

void text_add_command(struct buffer *out, const string_list *words)
{
    vector_for_each (word, words) {
        if (word != words->items)
            buffer_add_char(out, ' ');
        text_add_shell_word(out, *word);
    }
}

void text_add_list(struct buffer *out, const string_list *items, size_t most)
{
    for (size_t i = 0; i < MIN(items->count, most); i++) {
        if (i > 0)
            buffer_add(out, i + 1 < items->count ? ", " : " and ");
        buffer_add(out, items->items[i]);
    }
    if (items->count > most)
        buffer_format(out, " and %zu more", items->count - most);
}

void text_add_hex(struct buffer *out, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        buffer_format(out, "%02x", ((const uint8_t *)bytes)[i]);
}

PRINTF_LIKE(1) static struct phrase phrase_format(const char *format, ...)
{
    struct phrase phrase;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(phrase.text, sizeof phrase.text, format, arguments);
    va_end(arguments);
    return phrase;
}

struct phrase text_size(uint64_t bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    if (bytes < KIB)
        return text_count(bytes, "byte");

    size_t unit = 0;
    double amount = (double)bytes / KIB;
    for (; amount >= KIB; unit++)
        amount /= KIB;
    bool whole = amount >= 100 || amount == (double)(uint64_t)amount;
    return phrase_format("%.*f %s", whole ? 0 : 1, amount, units[unit]);
}

struct phrase text_duration(int64_t milliseconds)
{
    int64_t seconds = milliseconds / SECOND_MS;
    int64_t minutes = milliseconds / MINUTE_MS;
    int64_t hours = milliseconds / HOUR_MS;
    if (milliseconds < SECOND_MS / 10)
        return phrase_format("%" PRId64 " ms", milliseconds);
    if (minutes == 0)
        return phrase_format("%.*f s", seconds < 10 && milliseconds % SECOND_MS,
                             (double)milliseconds / SECOND_MS);
    if (hours == 0)
        return phrase_format("%" PRId64 " min %" PRId64 " s", minutes, seconds % 60);
    if (hours < 48)
        return phrase_format("%" PRId64 " h %" PRId64 " min", hours, minutes % 60);
    return text_count((uint64_t)hours / 24, "day");
}

struct phrase text_count(uint64_t count, const char *noun)
{
    uint64_t scale = 1;
    while (count / scale >= 1000)
        scale *= 1000;
    struct phrase digits = phrase_format("%" PRIu64, count / scale);
    while ((scale /= 1000) > 0)
        digits = phrase_format("%s,%03" PRIu64, digits.text, count / scale % 1000);
    return phrase_format("%s %s%s", digits.text, noun, count == 1 ? "" : "s");
}
