#include "runtimes/node/object.h"

#include "base/unicode.h"

enum {
    WORD = sizeof(uint64_t),
    WEAK_BIT = 2,
    MAP_TYPE = 12,
    ARRAY_LENGTH = 8,
    ARRAY_DATA = 16,
    BYTES_LIMIT = 16 * MIB,
};

/* A string's type says how it is stored. */
enum { SEQUENTIAL = 0, JOINED = 1, EXTERNAL = 2, SLICED = 3, THIN = 5, STORAGE_MASK = 7 };
enum { ONE_BYTE = 8, UNCACHED = 16 };

enum {
    STRING_LENGTH = 12,
    STRING_FIRST = 16,  /* the characters, the first half, the parent or the real string */
    STRING_SECOND = 24, /* the second half, the start in the parent, or external characters */
    PIECE_LIMIT = 4096,
    TEXT_LIMIT = 1024,
};

uint64_t v8_field(struct v8 *v8, uint64_t object, int64_t offset)
{
    return v8_is_object(object) ? target_u64(v8->target, object - 1 + (uint64_t)offset) : 0;
}

uint32_t v8_field_u32(struct v8 *v8, uint64_t object, int64_t offset)
{
    return v8_is_object(object) ? target_u32(v8->target, object - 1 + (uint64_t)offset) : 0;
}

int v8_type(struct v8 *v8, uint64_t value)
{
    uint64_t map = v8_field(v8, value, 0);
    /* During a collection, an object that has moved holds its new address in place of its map. */
    if (map != 0 && !v8_is_object(map))
        map = v8_field(v8, map + 1, 0);
    uint64_t meta_map = v8_field(v8, map, 0);
    if (!v8_is_object(meta_map) || v8_field(v8, v8_field(v8, meta_map, 0), 0) == 0)
        return -1;
    return (uint16_t)v8_field_u32(v8, map, MAP_TYPE);
}

uint64_t v8_expect(struct v8 *v8, uint64_t value, int type)
{
    return v8_type(v8, value) == type ? value : 0;
}

uint64_t v8_element(struct v8 *v8, uint64_t array, int64_t index)
{
    if (index < 0 || index >= v8_integer(v8_field(v8, array, ARRAY_LENGTH)))
        return 0;
    return v8_field(v8, array, ARRAY_DATA + index * WORD) & ~(uint64_t)WEAK_BIT;
}

struct cursor v8_bytes(struct v8 *v8, uint64_t array)
{
    size_t size = (uint32_t)v8_integer(v8_field(v8, array, ARRAY_LENGTH));
    const char *bytes = NULL;
    if (v8_is_object(array) && size <= BYTES_LIMIT)
        bytes = target_text(v8->target, array - 1 + ARRAY_DATA, size, &v8->now.arena);
    return bytes ? cursor_over(bytes, size) : (struct cursor){.failed = true};
}

/* The characters [start, start + count) of a string. */
struct piece {
    uint64_t string;
    size_t start, count;
};
typedef VECTOR(struct piece) piece_list;

static bool add_characters(struct v8 *v8, uint64_t address, int type, struct piece piece,
                           code_units *units)
{
    size_t width = type & ONE_BYTE ? 1 : 2;
    AUTO_ARENA struct arena scratch = {0};
    const char *bytes =
        target_text(v8->target, address + piece.start * width, piece.count * width, &scratch);
    struct cursor characters = cursor_over(bytes, piece.count * width);
    while (bytes && cursor_remaining(&characters))
        vector_append(NULL, units, (uint16_t)cursor_unsigned(&characters, width));
    return bytes != NULL;
}

/* The first half goes on top, so that it is read first. */
static void split_piece(struct v8 *v8, struct piece piece, piece_list *pending)
{
    uint64_t first = v8_field(v8, piece.string, STRING_FIRST);
    uint64_t second = v8_field(v8, piece.string, STRING_SECOND);
    size_t middle = v8_field_u32(v8, first, STRING_LENGTH), end = piece.start + piece.count;
    if (end > middle) {
        size_t start = MAX(piece.start, middle);
        vector_append(NULL, pending, ((struct piece){second, start - middle, end - start}));
    }
    if (piece.start < middle)
        vector_append(NULL, pending,
                      ((struct piece){first, piece.start, MIN(end, middle) - piece.start}));
}

/* Adds a piece's characters, or else the pieces that it is made of. */
static bool read_piece(struct v8 *v8, struct piece piece, piece_list *pending, code_units *units)
{
    int type = v8_type(v8, piece.string);
    if (type < 0 || type >= v8->layout.types.first_nonstring)
        return false;
    uint64_t second = v8_field(v8, piece.string, STRING_SECOND);
    switch (type & STORAGE_MASK) {
    case SEQUENTIAL:
        return add_characters(v8, piece.string - 1 + STRING_FIRST, type, piece, units);
    case EXTERNAL:
        return !(type & UNCACHED) && add_characters(v8, second, type, piece, units);
    case JOINED:
        split_piece(v8, piece, pending);
        return true;
    case SLICED:
        piece.start += (uint32_t)v8_integer(second);
        __attribute__((fallthrough));
    case THIN:
        piece.string = v8_field(v8, piece.string, STRING_FIRST);
        vector_append(NULL, pending, piece);
        return true;
    default:
        return false;
    }
}

bool v8_string_units(struct v8 *v8, uint64_t string, size_t limit, code_units *units)
{
    size_t length = MIN(v8_field_u32(v8, string, STRING_LENGTH), limit);
    AUTO_VECTOR piece_list pending = {0};
    vector_append(NULL, &pending, ((struct piece){string, 0, length}));
    for (unsigned pieces = 0; pending.count > 0; pieces++)
        if (pieces == PIECE_LIMIT ||
            !read_piece(v8, pending.items[--pending.count], &pending, units))
            return false;
    return true;
}

const char *v8_string(struct v8 *v8, uint64_t string)
{
    AUTO_VECTOR code_units units = {0};
    if (!v8_string_units(v8, string, TEXT_LIMIT, &units))
        return NULL;
    struct slice bytes = {(const char *)units.items, units.count * sizeof *units.items};
    AUTO_BUFFER struct buffer text = {0};
    unicode_decode(UTF16_LITTLE_ENDIAN, &bytes, &text);
    return report_text(v8->workspace->report, buffer_slice(&text));
}
