#include "runtimes/cpython/lines.h"

/* To 3.9: pairs of steps, each to the instruction at which a line begins. */
static int64_t line_from_lnotab(struct cursor table, int64_t line, int64_t offset)
{
    int64_t start = 0;
    while (cursor_remaining(&table) >= 2) {
        start += cursor_u8(&table);
        if (start > offset)
            break;
        line += (int8_t)cursor_u8(&table);
    }
    return line;
}

/* 3.10: pairs of a range's length and the step to its line. */
static int64_t line_from_ranges(struct cursor table, int64_t line, int64_t offset)
{
    int64_t end = 0;
    while (cursor_remaining(&table) >= 2) {
        end += cursor_u8(&table);
        int step = (int8_t)cursor_u8(&table); /* NOLINT(bugprone-signed-char-misuse) */
        bool has_line = step != INT8_MIN;
        line += has_line ? step : 0;
        if (end > offset)
            return has_line ? line : 0;
    }
    return 0;
}

enum location_form {
    FORM_ONE_LINE = 10, /* and the next two, which step by one and by two lines */
    FORM_NO_COLUMNS = 13,
    FORM_LONG = 14,
    FORM_NONE = 15,
};

/* Six bits a byte, lowest first, with the sign in the lowest bit. */
static int64_t take_signed_varint(struct cursor *table)
{
    enum { BITS = 6, MORE = 1 << BITS };
    uint32_t value = 0;
    uint8_t byte = MORE;
    for (unsigned shift = 0; shift < 32 && byte & MORE; shift += BITS) {
        byte = cursor_u8(table);
        value |= (uint32_t)(byte & (MORE - 1)) << shift;
    }
    return value & 1 ? -(int64_t)(value >> 1) : value >> 1;
}

/* From 3.11: only an entry's first byte has the top bit, above its form and its length. */
static int64_t line_from_locations(struct cursor table, int64_t line, int64_t offset)
{
    int64_t end = 0;
    while (cursor_remaining(&table)) {
        uint8_t first = cursor_u8(&table);
        if (!(first & 0x80))
            continue;
        unsigned form = first >> 3 & 0xf;
        if (form == FORM_NO_COLUMNS || form == FORM_LONG)
            line += take_signed_varint(&table);
        else if (form >= FORM_ONE_LINE && form != FORM_NONE)
            line += form - FORM_ONE_LINE;
        end += ((first & 7) + 1) * (int64_t)sizeof(uint16_t);
        if (end > offset)
            return form == FORM_NONE ? 0 : line;
    }
    return 0;
}

int64_t cpython_line_at(unsigned minor, struct cursor table, int64_t first_line, int64_t offset)
{
    if (offset < 0)
        return first_line;
    if (minor >= 11)
        return line_from_locations(table, first_line, offset);
    return minor == 10 ? line_from_ranges(table, first_line, offset)
                       : line_from_lnotab(table, first_line, offset);
}
