#include "runtimes/dotnet/bounds.h"

#include "base/cursor.h"

enum {
    HAS_PATCHPOINTS = 1,
    HAS_RICH_INFO = 2,
    PATCHPOINTS_SIZE = 32,
    PATCHPOINTS_LOCALS = 8,
    HEADER_LIMIT = 16,
    BOUNDS_LIMIT = 4 * MIB,
    PACKED_FROM = 10, /* the version from which entries have a fixed number of bits */
    PACKED_FLAG_BITS = 2,
};

/* An entry's IL offset is stored plus three, and the values below that have these meanings. */
enum { IN_EPILOGUE, IN_PROLOGUE, UNMAPPED, IL_BIAS };

/* Bits, the lowest of each byte first. */
struct bits {
    struct cursor bytes;
    unsigned held;
    uint64_t value;
};

static uint32_t take_bits(struct bits *bits, uint32_t count)
{
    count = MIN(count, 32);
    for (; bits->held < count; bits->held += 8)
        bits->value |= (uint64_t)cursor_u8(&bits->bytes) << bits->held;
    uint32_t taken = (uint32_t)(bits->value & ((UINT64_C(1) << count) - 1));
    bits->value >>= count;
    bits->held -= count;
    return taken;
}

/* Three bits in each nibble, the most significant first. The fourth says that more follow. */
static uint32_t take_number(struct bits *bits)
{
    uint32_t value = 0, nibble;
    do {
        nibble = take_bits(bits, 4);
        value = value << 3 | (nibble & 7);
    } while (nibble & 8);
    return value;
}

static struct bits read_bits(struct clr *clr, uint64_t address, size_t size, struct arena *arena)
{
    size = MIN(size, BOUNDS_LIMIT);
    return (struct bits){cursor_over(target_text(clr->target, address, size, arena), size)};
}

/* After a byte of flags and the parts that they announce come the sizes of the bounds and vars. */
static struct bits find_bounds(struct clr *clr, uint64_t info, struct arena *arena)
{
    unsigned flags = target_u8(clr->target, info++);
    if (flags & HAS_PATCHPOINTS)
        info += PATCHPOINTS_SIZE + 4 * (uint64_t)target_u32(clr->target, info + PATCHPOINTS_LOCALS);
    if (flags & HAS_RICH_INFO)
        info += 4 + (uint64_t)target_u32(clr->target, info);
    struct bits header = read_bits(clr, info, HEADER_LIMIT, arena);
    uint32_t size = take_number(&header);
    take_number(&header);
    /* All ones announces a profiler's rewritten IL, which no PDB describes. */
    return read_bits(clr, info + header.bytes.position, size == UINT32_MAX ? 0 : size, arena);
}

struct number clr_il_offset(struct clr *clr, const struct clr_code *code, uint64_t address)
{
    if (!code->debug_info)
        return (struct number){0};
    AUTO_ARENA struct arena scratch = {0};
    struct bits bits = find_bounds(clr, code->debug_info, &scratch);
    bool packed = clr->layout.major >= PACKED_FROM;
    uint32_t count = take_number(&bits), step_bits = 0, il_bits = 0;
    if (packed) {
        step_bits = take_number(&bits) + 1;
        il_bits = take_number(&bits) + 1;
        take_bits(&bits, bits.held);
    }

    uint32_t found = UNMAPPED;
    for (uint64_t start = code->start; count > 0 && !bits.bytes.failed; count--) {
        if (packed)
            take_bits(&bits, PACKED_FLAG_BITS);
        start += packed ? take_bits(&bits, step_bits) : take_number(&bits);
        if (start > address)
            break;
        found = packed ? take_bits(&bits, il_bits) : take_number(&bits);
        if (!packed)
            take_number(&bits); /* its flags */
    }
    if (bits.bytes.failed || found == IN_EPILOGUE || found == UNMAPPED)
        return (struct number){0};
    return KNOWN(found == IN_PROLOGUE ? 0 : found - IL_BIAS);
}
