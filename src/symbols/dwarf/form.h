/*
 * A form is the way in which one value is encoded. This reads values; what they refer to, such as
 * a string in another section, is for the unit to say.
 */
#pragma once

#include "base/cursor.h"

/* What the size of a form can depend on. */
struct dwarf_format {
    uint16_t version;
    uint8_t address_size, offset_size;
};

struct dwarf_value {
    uint16_t form;
    union {
        uint64_t number;
        const char *text; /* of a DW_FORM_string */
    };
};

enum { FORM_SIZE_VARIES = -1 };

int form_size(uint64_t form, struct dwarf_format format);

/* Blocks are passed over. An unknown form fails the cursor. */
struct dwarf_value form_read(struct cursor *cursor, uint64_t form, struct dwarf_format format);

/* An address or offset: cursor_unsigned(), but quick for the two usual sizes. */
static inline uint64_t form_read_word(struct cursor *cursor, size_t size)
{
    if (size == sizeof(uint32_t))
        return cursor_u32(cursor);
    return size == sizeof(uint64_t) ? cursor_u64(cursor) : cursor_unsigned(cursor, size);
}
