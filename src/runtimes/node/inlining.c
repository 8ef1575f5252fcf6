#include "runtimes/node/inlining.h"

#include "runtimes/node/object.h"
#include "runtimes/node/positions.h"
#include "runtimes/node/translation.h"

enum {
    DEPTH_LIMIT = 256,
    INLINING_SIZE = 16,
    TRANSLATIONS_INDEX = 0,
    ENTRIES_AFTER_INLINING = 4,
    ENTRY_SIZE = 3,
    ENTRY_TRANSLATION = 1,
};

/* A position names the inlined call that it lies in, and that has the position of its caller. */
static bool follow_positions(struct v8 *v8, const struct v8_code *code,
                             const struct v8_function *function, uint64_t offset,
                             v8_call_list *calls)
{
    struct v8_position position = v8_position_find(v8, code->positions, (int64_t)offset - 2);
    struct cursor inlinings = v8_bytes(v8, v8_element(v8, code->data, v8->layout.inlining_index));
    while (position.inlining != V8_NOT_INLINED) {
        cursor_seek(&inlinings, (uint64_t)position.inlining * INLINING_SIZE);
        uint64_t caller = cursor_u64(&inlinings);
        int32_t literal = (int32_t)cursor_u32(&inlinings);
        /* A function that is inlined into itself has no literal. */
        const struct v8_function *inlined =
            literal < 0 ? function : v8_code_literal(v8, code, literal);
        if (inlinings.failed || !inlined || calls->count == DEPTH_LIMIT)
            return false;
        vector_append(NULL, calls, ((struct v8_call){inlined, position.offset}));
        position = v8_position_unpack(caller);
    }
    vector_append(NULL, calls, ((struct v8_call){function, position.offset}));
    return true;
}

/* Maglev's source positions are missing or a line out, so this reads what V8's own stacks do. */
static bool follow_translation(struct v8 *v8, const struct v8_code *code, int64_t entry,
                               v8_call_list *calls)
{
    const struct v8_opcodes *opcodes = v8->layout.release->opcodes;
    if (!opcodes || entry < 0)
        return false;
    int64_t first = v8->layout.inlining_index + ENTRIES_AFTER_INLINING + entry * ENTRY_SIZE;
    int32_t start = v8_integer(v8_element(v8, code->data, first + ENTRY_TRANSLATION));
    struct cursor translations = v8_bytes(v8, v8_element(v8, code->data, TRANSLATIONS_INDEX));
    AUTO_VECTOR translated_frames frames = {0};
    if (!translation_read(opcodes, translations, (uint32_t)start, &frames))
        return false;

    for (size_t i = frames.count; i-- > 0;) {
        const struct v8_function *function = v8_code_literal(v8, code, frames.items[i].literal);
        if (!function)
            return false;
        int64_t position =
            v8_bytecode_position(v8, function->bytecode, frames.items[i].bytecode_offset);
        vector_append(NULL, calls, ((struct v8_call){function, position}));
    }
    return true;
}

bool v8_inlined_calls(struct v8 *v8, const struct v8_code *code, const struct v8_function *function,
                      uint64_t return_address, v8_call_list *calls)
{
    struct v8_safepoint safepoint = v8_safepoint_at(v8, code, return_address);
    bool found = code->tier == V8_MAGLEV
                     ? follow_translation(v8, code, safepoint.deoptimization, calls)
                     : follow_positions(v8, code, function, safepoint.offset, calls);
    return found && calls->count > 0 && vector_last(calls)->function == function;
}
