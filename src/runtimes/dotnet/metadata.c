#include "runtimes/dotnet/metadata.h"

enum { SIGNATURE = 0x424a5342, WIDE_STRINGS = 1, WIDE_GUIDS = 2, WIDE_BLOBS = 4, EXTRA_WORD = 64 };

/*
 * A character for each column: '2' and '4' are numbers of that size, and 's', 'g' and 'b' index
 * the heaps of strings, GUIDs and blobs. A capital refers to rows, as `references` says.
 */
static const char *const columns[TABLE_COUNT] = {
    [0x00] = "2sggg",     [0x01] = "Rss",  [0x02] = "4ssDFM", [0x03] = "F",
    [0x04] = "2sb",       [0x05] = "M",    [0x06] = "422sbP", [0x07] = "P",
    [0x08] = "22s",       [0x09] = "TD",   [0x0a] = "Qsb",    [0x0b] = "2Cb",
    [0x0c] = "AKb",       [0x0d] = "Hb",   [0x0e] = "2Sb",    [0x0f] = "24T",
    [0x10] = "4F",        [0x11] = "b",    [0x12] = "TE",     [0x13] = "E",
    [0x14] = "2sD",       [0x15] = "TY",   [0x16] = "Y",      [0x17] = "2sb",
    [0x18] = "2MZ",       [0x19] = "TNN",  [0x1a] = "s",      [0x1b] = "b",
    [0x1c] = "2WsU",      [0x1d] = "4F",   [0x1e] = "44",     [0x1f] = "4",
    [0x20] = "422224bss", [0x21] = "4",    [0x22] = "444",    [0x23] = "22224bssb",
    [0x24] = "4B",        [0x25] = "444B", [0x26] = "4sb",    [0x27] = "44ssI",
    [0x28] = "44sI",      [0x29] = "TT",   [0x30] = "bgbg",   [0x31] = "Ob",
};

#define TABLES(...) (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__})

/* A reference to one of several tables spends some bits on saying which. */
static const struct reference {
    unsigned tag_bits;
    const uint8_t *tables;
    size_t count;
} references['Z' + 1] = {
    ['T'] = {0, TABLES(0x02)},                         /* TypeDef */
    ['F'] = {0, TABLES(0x04)},                         /* Field */
    ['M'] = {0, TABLES(0x06)},                         /* MethodDef */
    ['P'] = {0, TABLES(0x08)},                         /* Param */
    ['E'] = {0, TABLES(0x14)},                         /* Event */
    ['Y'] = {0, TABLES(0x17)},                         /* Property */
    ['U'] = {0, TABLES(0x1a)},                         /* ModuleRef */
    ['B'] = {0, TABLES(0x23)},                         /* AssemblyRef */
    ['O'] = {0, TABLES(0x30)},                         /* Document */
    ['H'] = {1, TABLES(0x04, 0x08)},                   /* HasFieldMarshal */
    ['Z'] = {1, TABLES(0x14, 0x17)},                   /* HasSemantics */
    ['N'] = {1, TABLES(0x06, 0x0a)},                   /* MethodDefOrRef */
    ['W'] = {1, TABLES(0x04, 0x06)},                   /* MemberForwarded */
    ['D'] = {2, TABLES(0x02, 0x01, 0x1b)},             /* TypeDefOrRef */
    ['C'] = {2, TABLES(0x04, 0x08, 0x17)},             /* HasConstant */
    ['S'] = {2, TABLES(0x02, 0x06, 0x20)},             /* HasDeclSecurity */
    ['I'] = {2, TABLES(0x26, 0x23, 0x27)},             /* Implementation */
    ['R'] = {2, TABLES(0x00, 0x1a, 0x23, 0x01)},       /* ResolutionScope */
    ['K'] = {3, TABLES(0x06, 0x0a)},                   /* CustomAttributeType */
    ['Q'] = {3, TABLES(0x02, 0x01, 0x1a, 0x06, 0x1b)}, /* MemberRefParent */
    /* HasCustomAttribute */
    ['A'] = {5, TABLES(0x00, 0x01, 0x02, 0x04, 0x06, 0x08, 0x09, 0x0a, 0x0e, 0x11, 0x14, 0x17, 0x1a,
                       0x1b, 0x20, 0x23, 0x26, 0x27, 0x28, 0x2a, 0x2b, 0x2c)},
};

static size_t column_size(const struct metadata *metadata, char column)
{
    if (char_is_digit(column))
        return (size_t)(column - '0');
    unsigned heap = column == 's' ? WIDE_STRINGS : column == 'g' ? WIDE_GUIDS : WIDE_BLOBS;
    if (column > 'Z')
        return metadata->wide_heaps & heap ? 4 : 2;
    const struct reference *reference = &references[(uint8_t)column];
    for (size_t i = 0; i < reference->count; i++)
        if (metadata->rows[reference->tables[i]] >> (16 - reference->tag_bits))
            return 4;
    return 2;
}

/* A table without columns here is placed wrongly, but none that is read follows one. */
static bool place_tables(struct metadata *metadata)
{
    struct cursor header = metadata->tables;
    cursor_take(&header, 6);
    metadata->wide_heaps = cursor_u8(&header);
    cursor_take(&header, 1);
    uint64_t present = cursor_u64(&header);
    cursor_take(&header, 8);
    for (unsigned table = 0; table < TABLE_COUNT; table++)
        metadata->rows[table] = present >> table & 1 ? cursor_u32(&header) : 0;
    if (metadata->wide_heaps & EXTRA_WORD)
        cursor_take(&header, 4);

    for (unsigned table = 0; table < TABLE_COUNT; table++) {
        metadata->starts[table] = header.position;
        for (const char *column = columns[table]; column && *column; column++)
            metadata->row_sizes[table] += column_size(metadata, *column);
        cursor_take(&header, metadata->rows[table] * metadata->row_sizes[table]);
    }
    return !header.failed;
}

bool metadata_open(struct metadata *metadata, struct cursor bytes)
{
    *metadata = (struct metadata){0};
    struct cursor root = bytes;
    if (cursor_u32(&root) != SIGNATURE)
        return false;
    cursor_take(&root, 8);
    cursor_take(&root, (uint64_t)cursor_u32(&root) + 2); /* a version's name, and flags */
    for (unsigned streams = cursor_u16(&root); streams > 0 && !root.failed; streams--) {
        struct cursor rest = bytes;
        cursor_seek(&rest, cursor_u32(&root));
        struct cursor stream = cursor_split(&rest, cursor_u32(&root));
        struct slice name = slice_of(cursor_string(&root));
        cursor_seek(&root, roundup(root.position, 4));
        if (slice_is(name, "#~"))
            metadata->tables = stream;
        else if (slice_is(name, "#Strings"))
            metadata->strings = stream;
        else if (slice_is(name, "#Blob"))
            metadata->blobs = stream;
        else if (slice_is(name, "#Pdb"))
            metadata->pdb = stream;
    }
    return place_tables(metadata);
}

uint32_t metadata_cell(const struct metadata *metadata, enum metadata_table table, uint32_t row,
                       unsigned column)
{
    if (row == 0 || row > metadata->rows[table])
        return 0;
    struct cursor cells = metadata->tables;
    cursor_seek(&cells, metadata->starts[table] + (row - 1) * metadata->row_sizes[table]);
    for (unsigned i = 0; i < column; i++)
        cursor_take(&cells, column_size(metadata, columns[table][i]));
    return (uint32_t)cursor_unsigned(&cells, column_size(metadata, columns[table][column]));
}

const char *metadata_string(const struct metadata *metadata, uint32_t index)
{
    struct cursor strings = metadata->strings;
    cursor_seek(&strings, index);
    return cursor_string(&strings);
}

struct cursor metadata_blob(const struct metadata *metadata, uint32_t index)
{
    struct cursor blobs = metadata->blobs;
    cursor_seek(&blobs, index);
    return cursor_split(&blobs, metadata_take_unsigned(&blobs));
}

/* The first byte's top bits say whether it has 7, 14 or 29 bits, the most significant first. */
static uint32_t take_compressed(struct cursor *blob, unsigned *bits)
{
    uint32_t value = cursor_u8(blob);
    *bits = value < 0x80 ? 7 : value < 0xc0 ? 14 : 29;
    for (unsigned taken = 8; taken < *bits; taken += 8)
        value = value << 8 | cursor_u8(blob);
    return value & ((UINT32_C(1) << *bits) - 1);
}

uint32_t metadata_take_unsigned(struct cursor *blob)
{
    unsigned bits;
    return take_compressed(blob, &bits);
}

/* Two's complement, rotated so that the sign is the lowest bit. */
int32_t metadata_take_signed(struct cursor *blob)
{
    unsigned bits;
    uint32_t value = take_compressed(blob, &bits);
    return (int32_t)(value >> 1) - (value & 1 ? INT32_C(1) << (bits - 1) : 0);
}
