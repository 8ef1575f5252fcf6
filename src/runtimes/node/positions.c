#include "runtimes/node/positions.h"

#include "runtimes/node/object.h"

enum {
    BYTECODE_LENGTH = 8,
    WIDEST_PREFIX = 1, /* the first two bytecodes double and quadruple the next one's operands */
    EXTERNAL_POSITION = 1,
    OFFSET_BITS = 30,
    INLINING_BITS = 16,
};

/* Both fields are stored plus one, so that 0 means none. */
struct v8_position v8_position_unpack(uint64_t packed)
{
    if (packed & EXTERNAL_POSITION)
        return (struct v8_position){V8_NO_POSITION, V8_NOT_INLINED};
    return (struct v8_position){
        .offset = (int64_t)(packed >> 1 & ((1 << OFFSET_BITS) - 1)) - 1,
        .inlining = (int64_t)(packed >> (1 + OFFSET_BITS) & ((1 << INLINING_BITS) - 1)) - 1,
    };
}

static uint64_t take_zigzag(struct cursor *table)
{
    uint64_t value = cursor_uleb128(table);
    return (value >> 1) ^ -(value & 1);
}

/* Where it has no bits of flags, its sign is the flag. */
static uint32_t take_code_step(const struct v8 *v8, struct cursor *table)
{
    return (uint32_t)(cursor_uleb128(table) >> (v8->layout.release->flagged_positions ? 2 : 1));
}

struct v8_position v8_position_find(struct v8 *v8, uint64_t table, int64_t code_offset)
{
    struct cursor entries = v8_bytes(v8, table);
    /* A table of bytecode has its function's entry at -1. */
    int64_t offset = -1;
    uint64_t packed = 0;
    while (cursor_remaining(&entries)) {
        offset += take_code_step(v8, &entries);
        if (offset > code_offset)
            break;
        packed += take_zigzag(&entries);
    }
    return v8_position_unpack(entries.failed ? 0 : packed);
}

int64_t v8_bytecode_position(struct v8 *v8, uint64_t bytecode, int64_t offset)
{
    if (!v8_expect(v8, bytecode, v8->layout.types.bytecode) ||
        offset >= v8_integer(v8_field(v8, bytecode, BYTECODE_LENGTH)))
        return V8_NO_POSITION;
    uint64_t table = v8_field(v8, bytecode, v8->layout.release->bytecode_positions);
    return v8_position_find(v8, table, offset).offset;
}

/* With its prefix, if it has one. 0 if it is no instruction. */
static unsigned instruction_size(struct v8 *v8, uint64_t address)
{
    unsigned opcode = target_u8(v8->target, address), scale = 0;
    if (opcode <= WIDEST_PREFIX) {
        scale = opcode + 1;
        opcode = target_u8(v8->target, address + 1);
    }
    size_t count = v8->layout.bytecode_count;
    if (opcode >= count)
        return 0;
    return (scale > 0) + target_u8(v8->target, v8->layout.bytecode_sizes + scale * count + opcode);
}

/* The table has the size of the prologue's code, and then that of each instruction's. */
int64_t v8_baseline_position(struct v8 *v8, uint64_t bytecode, uint64_t table, uint64_t code_offset)
{
    struct cursor sizes = v8_bytes(v8, table);
    uint64_t start = bytecode - 1 + (uint64_t)v8->layout.bytecode_start;
    uint64_t end = cursor_uleb128(&sizes);
    if (code_offset < end)
        return v8_bytecode_position(v8, bytecode, -1);
    for (uint64_t offset = 0; cursor_remaining(&sizes);) {
        end += cursor_uleb128(&sizes);
        if (code_offset < end)
            return v8_bytecode_position(v8, bytecode, (int64_t)offset);
        unsigned size = instruction_size(v8, start + offset);
        if (size == 0)
            break;
        offset += size;
    }
    return V8_NO_POSITION;
}
