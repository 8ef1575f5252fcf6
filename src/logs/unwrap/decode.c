#include "logs/unwrap/decode.h"

#include "base/text.h"
#include "logs/exports/export.h"
#include "logs/records/line.h"
#include "logs/table.h"
#include "logs/unwrap/box.h"
#include "logs/unwrap/html.h"

enum {
    ESCAPE = 0x1b,
    FEWEST_FOLDS = 3,
    LONGEST_TERMINAL_CODE = 256,
    DEEPEST_RECORD = 3,
    MAIL_HEAD_SIZE = 4 * KIB
};

/* A step adds its result to `out` and returns true, or returns false if it has nothing to do. */
typedef bool decode_step(struct slice text, struct buffer *out);

struct spelling {
    const char *written, *meant;
};

static bool has_byte(struct slice text, char byte)
{
    return memchr(text.data, byte, text.size) != NULL;
}

/* Every spelling of the list, which ends with a NULL one, starts with `lead`. */
static bool respell(struct slice text, char lead, const struct spelling *spellings,
                    struct buffer *out)
{
    if (!has_byte(text, lead))
        return false;
    for (const char *next; (next = memchr(text.data, lead, text.size));) {
        buffer_add_slice(out, slice_between(text.data, next));
        text = slice_from(text, (size_t)(next - text.data));
        const struct spelling *spelling = spellings;
        while (spelling->written && !slice_skip(&text, spelling->written))
            spelling++;
        if (spelling->written) {
            buffer_add(out, spelling->meant);
        } else {
            buffer_add_char(out, lead);
            text = slice_from(text, 1);
        }
    }
    buffer_add_slice(out, text);
    return true;
}

#define SPELLINGS(...) ((const struct spelling[]){__VA_ARGS__, {NULL, NULL}})

static bool undo_quoted_printable(struct slice text, struct buffer *out)
{
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i], high = slice_at(text, i + 1), low = slice_at(text, i + 2);
        if (c == '=' && char_is_hex(high) && char_is_hex(low)) {
            c = (char)(char_hex_value(high) << 4 | char_hex_value(low));
            i += 2;
        }
        buffer_add_char(out, c);
    }
    return true;
}

/* rsyslog writes control characters in octal. One #012 alone could be a frame's number. */
static bool undo_syslog_escapes(struct slice text, struct buffer *out)
{
    if (!slice_contains(text, "#0") || slice_starts_with(slice_trim(text), "#0") ||
        slice_contains(text, "#012 0x") || slice_contains(text, "#011 0x"))
        return false;
    return respell(text, '#',
                   SPELLINGS({"#012", "\n"}, {"#011", "\t"}, {"#015", "\r"}, {"#033[", "\033["}),
                   out);
}

/*
 * A whole report inside a string literal, as logfmt and Python's repr write it. A string that is
 * merely an argument in a debugger's frame holds no marker, or else stands in parentheses.
 */
static bool undo_string_escapes(struct slice text, struct buffer *out)
{
    struct slice rest = text;
    for (int folds = 0; folds < FEWEST_FOLDS; folds++)
        if (!slice_skip_past(&rest, "\\n"))
            return false;
    struct slice lead = slice_before(text, "\\n");
    if (slice_contains(lead, "=0x") || slice_contains(lead, " = 0x") ||
        slice_contains(lead, ":\\") || slice_contains(lead, "write(") ||
        slice_contains(lead, "{\"schema\":") || slice_contains(lead, "\" : \"") ||
        table_find_marker(text) == SLICE_NOT_FOUND)
        return false;
    return respell(text, '\\',
                   SPELLINGS({"\\n", "\n"}, {"\\r", "\r"}, {"\\t", "\t"}, {"\\\"", "\""},
                             {"\\'", "'"}, {"\\\\", "\\"}),
                   out);
}

static bool undo_fences(struct slice text, struct buffer *out)
{
    return respell(text, '`', SPELLINGS({"```", ""}), out);
}

static bool is_terminal_parameter(char c)
{
    return char_is_digit(c) || c == ';' || c == ':' || c == '?';
}

/* Skips a colour whose ESC was spelled out, mangled or lost on the way. */
static bool skip_visible_colour(struct slice *text)
{
    static const char *const escapes[] = {"^[",  "\\e",    "\\033",  "\\x1b", "\\u001b",
                                          "ESC", "\u241b", "\ufffd", "\u2190"};
    struct slice rest = *text;
    array_for_each (escape, escapes)
        if (slice_skip(&rest, *escape))
            break;
    if (!slice_skip(&rest, "["))
        return false;
    slice_take_while(&rest, is_terminal_parameter);
    if (!slice_skip(&rest, "m") && !slice_skip(&rest, "K"))
        return false;
    *text = rest;
    return true;
}

static bool undo_visible_colours(struct slice text, struct buffer *out)
{
    if (has_byte(text, ESCAPE) || !slice_contains_any(text, WORDS("[0m", "[39m", "[00m", "[[m")))
        return false;
    while (text.size > 0) {
        if (!skip_visible_colour(&text)) {
            buffer_add_char(out, text.data[0]);
            text = slice_from(text, 1);
        }
    }
    return true;
}

/* `text` follows an ESC: a control sequence, a string such as a title or a link, or two bytes. */
static void skip_terminal_code(struct slice *text)
{
    if (slice_skip(text, "[")) {
        slice_take_while(text, is_terminal_parameter);
    } else if (slice_skip(text, "]") || slice_skip(text, "_")) {
        size_t length = 0, limit = MIN(text->size, LONGEST_TERMINAL_CODE);
        while (length < limit && text->data[length] != '\a' && text->data[length] != ESCAPE)
            length++;
        *text = slice_from(*text, length < limit ? length : 0);
        return;
    } else if (slice_starts_with_any(*text, WORDS("(", ")"))) {
        *text = slice_from(*text, 1);
    }
    *text = slice_from(*text, 1);
}

/* What word processors and web pages make of plain characters. 0 is nothing at all. */
static uint32_t plain_character(uint32_t character)
{
    static const struct {
        uint32_t first, last, plain;
    } ranges[] = {
        {'\t', '\t', '\t'},     {'\n', '\r', '\n'},    {0x00, 0x1f, 0},        {0x7f, 0x9f, 0},
        {0xa0, 0xa0, ' '},      {0x2000, 0x200a, ' '}, {0x200b, 0x200b, 0},    {0x200e, 0x200f, 0},
        {0x2018, 0x2019, '\''}, {0x201c, 0x201d, '"'}, {0x2028, 0x2029, '\n'}, {0x202a, 0x202e, 0},
        {0x202f, 0x202f, ' '},  {0x2212, 0x2212, '-'}, {0x3000, 0x3000, ' '},  {0xfeff, 0xfeff, 0},
    };
    array_for_each (range, ranges)
        if (character >= range->first && character <= range->last)
            return range->plain;
    return character;
}

static size_t printable_length(struct slice text)
{
    size_t length = 0;
    while (length < text.size && char_is_printable(text.data[length]))
        length++;
    return length;
}

static bool undo_characters(struct slice text, struct buffer *out)
{
    if (printable_length(text) == text.size)
        return false;
    while (text.size > 0) {
        size_t length = printable_length(text);
        buffer_add_slice(out, slice_head(text, length));
        text = slice_from(text, length);
        if (text.size == 0)
            break;

        char byte = text.data[0];
        uint32_t character = utf8_take(&text);
        if (character == UTF8_INVALID)
            buffer_add_char(out, byte);
        else if (character == ESCAPE)
            skip_terminal_code(&text);
        else if (character == '\b' && out->size && char_is_printable(out->data[out->size - 1]))
            buffer_truncate(out, out->size - 1);
        else if ((character = plain_character(character)))
            utf8_add(out, character);
    }
    return true;
}

/* Ray adds "[repeated 3x across cluster]" to a line, the first time with advice after it. */
static bool drop_repeat_counts(struct slice text, struct buffer *out)
{
    struct slice before;
    if (!slice_take_until(&text, " [repeated ", &before) ||
        !slice_skip_past(&text, "x across cluster]"))
        return false;
    if (slice_starts_with(text, " (Ray deduplicates"))
        text = slice_after(text, ")");
    buffer_add_slice(out, before);
    buffer_add_slice(out, text);
    return true;
}

/* What an editor shows for a carriage return. */
static bool drop_visible_return(struct slice text, struct buffer *out)
{
    if (!slice_drop_suffix(&text, "^M"))
        return false;
    buffer_add_slice(out, text);
    return true;
}

static bool undo_box(struct slice text, struct buffer *out)
{
    struct box_line parts;
    if (!box_split(text, &parts))
        return false;
    buffer_add_slice(out, parts.lead);
    buffer_add_slice(out, parts.inside);
    return true;
}

/* Bytes without which a step has nothing to do. Most lines have few of them, or none. */
enum {
    HASH = 1 << 0,
    BACKSLASH = 1 << 1,
    MARKUP = 1 << 2,
    BACKTICK = 1 << 3,
    BRACKET = 1 << 4,
    UNUSUAL = 1 << 5,
    CARET = 1 << 6,
};

static unsigned cues_in(struct slice text)
{
    static const uint8_t cues[UINT8_MAX + 1] = {[0 ... '\t' - 1] = UNUSUAL,
                                                ['\n' + 1 ... ' ' - 1] = UNUSUAL,
                                                [0x7f ... UINT8_MAX] = UNUSUAL,
                                                ['#'] = HASH,
                                                ['\\'] = BACKSLASH,
                                                ['<'] = MARKUP,
                                                ['&'] = MARKUP,
                                                ['`'] = BACKTICK,
                                                ['['] = BRACKET,
                                                ['^'] = CARET};
    unsigned found = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < text.size; i++)
        found |= cues[(uint8_t)text.data[i]];
    return found;
}

static const struct {
    decode_step *run;
    unsigned cue;
} steps[] = {
    {undo_syslog_escapes, HASH}, {undo_string_escapes, BACKSLASH}, {html_undo, MARKUP},
    {undo_fences, BACKTICK},     {undo_visible_colours, BRACKET},  {undo_characters, UNUSUAL},
    {undo_box, UNUSUAL},         {drop_repeat_counts, BRACKET},    {drop_visible_return, CARET},
};

bool decode_detect_quoted_printable(struct slice head)
{
    head = slice_head(head, MAIL_HEAD_SIZE);
    return slice_contains_ignoring_case(head, "Content-Transfer-Encoding: quoted-printable") ||
           (slice_contains(head, "=3D0x") && slice_contains_any(head, WORDS("=\n", "=\r\n")));
}

static struct buffer *decoder_spare(struct decoder *decoder)
{
    buffer_truncate(&decoder->spare, 0);
    return &decoder->spare;
}

static struct slice decoder_swap(struct decoder *decoder)
{
    decoder->spare = EXCHANGE(decoder->text, decoder->spare);
    return buffer_slice(&decoder->text);
}

struct unpacked_line decode_record(struct decoder *decoder, const struct raw_line *raw)
{
    struct unpacked_line line = {raw->text, .file_line = raw->number,
                                 .unterminated = raw->unterminated};
    if (decoder->tagged)
        export_take_tag(&line.text, &line.envelope, &line.file_line);
    slice_skip(&line.text, "\ufeff");
    slice_drop_suffix(&line.text, "\r");
    if (decoder->quoted_printable && undo_quoted_printable(line.text, decoder_spare(decoder)))
        line.text = decoder_swap(decoder);
    if (record_line_is_possible(line.text))
        decode_inner_records(decoder, &line);
    return line;
}

void decode_inner_records(struct decoder *decoder, struct unpacked_line *line)
{
    struct envelope inner;
    for (int depth = 0; depth < DEEPEST_RECORD && !line->envelope.partial &&
                        record_line_unpack(line->text, decoder_spare(decoder), &inner);
         depth++) {
        line->text = decoder_swap(decoder);
        envelope_nest(&line->envelope, &inner);
    }
}

struct slice decode_text(struct decoder *decoder, struct slice text)
{
    unsigned cues = cues_in(text);
    for (size_t i = 0; cues && i < COUNT_OF(steps); i++) {
        if (cues & steps[i].cue && steps[i].run(text, decoder_spare(decoder))) {
            text = decoder_swap(decoder);
            cues = cues_in(text);
        }
    }
    return text;
}

void decoder_free(struct decoder *decoder)
{
    buffer_free(&decoder->text);
    buffer_free(&decoder->spare);
}
