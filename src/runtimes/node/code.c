#include "runtimes/node/code.h"

#include "runtimes/node/object.h"

enum {
    WORD = sizeof(uint64_t),
    STREAM_CODE = 8,
    STREAM_ALIGNMENT = 16,
    CODE_STREAM = 32,
    CODE_START = 40,
    CODE_LIMIT = 4 * MIB,
    KIND_MASK = 15,
    KIND_REGEXP = 3,
    WRAPPER_SHARED = 8,
    SAFEPOINT_LIMIT = 1 << 20,
    MAGLEV_HEADER = 16,
};

static enum v8_tier tier_of(const struct v8 *v8, int kind)
{
    int above_baseline = kind - v8->layout.baseline_kind;
    if (above_baseline >= 0 && above_baseline <= V8_TURBOFAN - V8_BASELINE)
        return V8_BASELINE + above_baseline;
    return kind == KIND_REGEXP ? V8_REGEXP : V8_STUB;
}

static const struct v8_code *read_code(struct v8 *v8, uint64_t object)
{
    const struct v8_release *release = v8->layout.release;
    struct v8_code *code = arena_new(&v8->now.arena, struct v8_code);
    code->tier = tier_of(v8, (int)(v8_field_u32(v8, object, release->code.flags) & KIND_MASK));
    code->start = v8_field(v8, object, CODE_START);
    code->size = v8_field_u32(v8, object, release->code.size);
    code->data = v8_field(v8, object, release->code.data);
    code->positions = v8_field(v8, object, release->code.positions);
    return code;
}

/* Instructions follow the header of an InstructionStream, which points to its Code and back. */
static const struct v8_code *search_backwards(struct v8 *v8, uint64_t address)
{
    const struct target_mapping *mapping = target_mapping_at(v8->target, address);
    if (!mapping || !mapping->executable || mapping->path[0] == '/')
        return NULL;
    uint64_t lowest = address - MIN(address - mapping->start, CODE_LIMIT);
    for (uint64_t header = address & -(uint64_t)STREAM_ALIGNMENT; header >= lowest && header > 0;
         header -= STREAM_ALIGNMENT) {
        uint64_t stream = header + 1, object = v8_field(v8, stream, STREAM_CODE);
        if (v8_field(v8, object, CODE_STREAM) != stream ||
            !v8_expect(v8, stream, v8->layout.types.instruction_stream))
            continue;
        const struct v8_code *code = read_code(v8, object);
        return address - code->start < code->size ? code : NULL;
    }
    return NULL;
}

const struct v8_code *v8_code_at(struct v8 *v8, uint64_t address)
{
    bool added;
    struct map_entry *entry = map_insert(&v8->now.code, address, &added);
    if (added)
        entry->pointer = (void *)search_backwards(v8, address);
    return entry->pointer;
}

const struct v8_function *v8_code_literal(struct v8 *v8, const struct v8_code *code, int64_t index)
{
    uint64_t literals = v8_element(v8, code->data, v8->layout.literals_index);
    return v8_function(v8, v8_element(v8, literals, index));
}

bool v8_code_runs(struct v8 *v8, const struct v8_code *code, const struct v8_function *function)
{
    if (!function || code->tier < V8_BASELINE)
        return false;
    if (code->tier == V8_BASELINE)
        return code->data == function->bytecode;
    uint64_t shared = v8_element(v8, code->data, v8->layout.inlining_index - 1);
    if (!v8_expect(v8, shared, v8->layout.types.shared))
        shared = v8_field(v8, shared, WRAPPER_SHARED);
    return v8_function(v8, shared) == function;
}

/*
 * The table follows the instructions. An entry has a return offset; then its deoptimization's index
 * and the offset that takes its place once the code is discarded, each plus one; then registers.
 */
struct v8_safepoint v8_safepoint_at(struct v8 *v8, const struct v8_code *code,
                                    uint64_t return_address)
{
    uint64_t wanted = return_address - code->start, table = code->start + code->size;
    uint64_t counts = table + (uint64_t)v8->layout.release->safepoints_prefix;
    uint32_t count = target_u32(v8->target, counts), widths = target_u32(v8->target, counts + 4);
    bool maglev = code->tier == V8_MAGLEV, can_deoptimize = widths & 1;
    size_t registers_size = (widths >> 1 & 7) + maglev;
    size_t offset_size = widths >> 4 & 7, index_size = widths >> 7 & 7;

    size_t size = MIN(count, SAFEPOINT_LIMIT) * (2 * offset_size + index_size + registers_size);
    uint64_t first = maglev ? table + MAGLEV_HEADER : counts + WORD;
    AUTO_ARENA struct arena scratch = {0};
    struct cursor entries = cursor_over(target_text(v8->target, first, size, &scratch), size);
    while (can_deoptimize && cursor_remaining(&entries)) {
        uint64_t offset = cursor_unsigned(&entries, offset_size);
        int64_t index = (int64_t)cursor_unsigned(&entries, index_size) - 1;
        uint64_t replacement = cursor_unsigned(&entries, offset_size) - 1;
        if (cursor_take(&entries, registers_size) && (offset == wanted || replacement == wanted))
            return (struct v8_safepoint){offset, index};
    }
    return (struct v8_safepoint){wanted, -1};
}
