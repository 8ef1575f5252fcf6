#include "runtimes/cpython/frames.h"

#include "runtimes/cpython/lines.h"
#include "runtimes/cpython/object.h"

enum {
    WORD = sizeof(uint64_t),
    CODE_UNIT = sizeof(uint16_t),
    MOST_FRAMES = 1 << 17,
    MOST_VARIABLES = 256,
    LARGEST_LINE_TABLE = 16 * MIB,
};

enum frame_owner { OWNED_BY_GENERATOR = 1, OWNED_BY_INTERPRETER = 3 };

/* From 3.14 a frame's references have a tag in their low bits; with both set it is no pointer. */
static uint64_t read_reference(struct cpython *python, uint64_t address)
{
    enum { TAG = 3 };
    uint64_t reference = cpython_word(python, address);
    return (reference & TAG) == TAG ? 0 : reference & ~(uint64_t)TAG;
}

static struct cpython_code *read_code(struct cpython *python, uint64_t address)
{
    const struct cpython_offsets *at = &python->at;
    if (!cpython_is(python, address, "code"))
        return NULL;
    const char *name = cpython_name(python, cpython_word(python, address + at->code_name));
    const char *file = cpython_name(python, cpython_word(python, address + at->code_file));
    if (!name)
        return NULL;

    struct arena *arena = &python->inspection->report->arena;
    struct cpython_code *code = arena_new(&python->scratch, struct cpython_code);
    code->address = address;
    code->name = arena_string(arena, name);
    code->file = arena_string(arena, file);
    code->first_line = (int32_t)target_u32(python->target, address + at->code_first_line);
    struct cpython_array lines =
        cpython_bytes(python, cpython_word(python, address + at->code_lines));
    if (lines.count <= LARGEST_LINE_TABLE)
        code->lines = cursor_over(
            target_text(python->target, lines.address, lines.count, &python->scratch), lines.count);
    if (!code->lines.data)
        code->lines.size = 0;
    return code;
}

static const struct cpython_code *code_of(struct cpython *python, uint64_t frame)
{
    uint64_t address = read_reference(python, frame + python->at.frame_code);
    struct map_entry *entry = map_insert(&python->codes, address, NULL);
    if (!entry->pointer)
        entry->pointer = read_code(python, address);
    return entry->pointer;
}

/* In bytes; negative before the first instruction. */
static int64_t instruction_offset(struct cpython *python, uint64_t frame, uint64_t code)
{
    const struct cpython_offsets *at = &python->at;
    if (python->minor <= 10) {
        int64_t last = (int32_t)target_u32(python->target, frame + at->frame_instruction);
        return python->minor == 10 ? last * CODE_UNIT : last;
    }
    uint64_t bytecode = code + at->code_bytecode;
    if (at->frame_bytecode_copy) {
        /* Free threads each specialize a copy of their own. The array begins with its size. */
        uint64_t copy = target_u32(python->target, frame + at->frame_bytecode_copy);
        uint64_t copies = cpython_word(python, code + at->code_bytecode_copies);
        if (copy > 0)
            bytecode = cpython_word(python, copies + WORD + copy * WORD);
    }
    return (int64_t)(cpython_word(python, frame + at->frame_instruction) - bytecode);
}

static unsigned owner_of(struct cpython *python, uint64_t frame)
{
    return python->at.frame_owner ? target_u8(python->target, frame + python->at.frame_owner) : 0;
}

/* Tracebacks leave out a frame that is still being set up, as the shim under __init__ always is. */
static bool has_begun(struct cpython *python, uint64_t frame, uint64_t code, int64_t offset)
{
    if (python->minor <= 10 || owner_of(python, frame) == OWNED_BY_GENERATOR)
        return true;
    int64_t first = (int32_t)target_u32(python->target, code + python->at.code_first_traceable);
    return offset >= first * CODE_UNIT;
}

static bool add_frame(struct cpython *python, cpython_frames *frames, uint64_t frame)
{
    const struct cpython_code *code = code_of(python, frame);
    if (!code)
        return false;
    int64_t offset = instruction_offset(python, frame, code->address);
    if (has_begun(python, frame, code->address, offset))
        *vector_push(&python->scratch, frames) = (struct cpython_frame){
            .address = frame,
            .code = code,
            .line = cpython_line_at(python->minor, code->lines, code->first_line, offset),
        };
    return true;
}

static void end_group(cpython_frames *frames, size_t *first, uint64_t marker)
{
    for (; *first < frames->count; ++*first)
        frames->items[*first].marker = marker;
}

bool cpython_read_frames(struct cpython *python, uint64_t thread_state, cpython_frames *frames)
{
    const struct cpython_offsets *at = &python->at;
    uint64_t cframe = at->thread_frame ? 0 : cpython_word(python, thread_state + at->thread_cframe);
    uint64_t frame = cpython_word(python, at->thread_frame ? thread_state + at->thread_frame
                                                           : cframe + at->cframe_frame);
    size_t group = frames->count;
    AUTO_MAP struct map seen = {0};
    for (; frame; frame = cpython_word(python, frame + at->frame_previous)) {
        bool is_new;
        map_insert(&seen, frame, &is_new);
        if (!is_new || seen.count > MOST_FRAMES)
            return false;
        /* From 3.12 the marker is a frame of the interpreter's own; in 3.11 it is the _PyCFrame. */
        if (owner_of(python, frame) >= OWNED_BY_INTERPRETER) {
            end_group(frames, &group, frame);
            continue;
        }
        if (!add_frame(python, frames, frame))
            return false;
        if (at->frame_is_entry && target_u8(python->target, frame + at->frame_is_entry)) {
            end_group(frames, &group, cframe);
            cframe = cpython_word(python, cframe + at->cframe_previous);
        }
    }
    return true;
}

static uint64_t read_slot(struct cpython *python, const struct cpython_frame *frame, uint64_t slot)
{
    return read_reference(python, frame->address + python->at.frame_locals + slot * WORD);
}

/* Until 3.10, an argument that a closure captures moves to a slot after the other locals. */
static uint64_t moved_argument(struct cpython *python, const struct cpython_frame *frame,
                               uint64_t slot)
{
    const struct cpython_offsets *at = &python->at;
    uint64_t code = frame->code->address;
    struct cpython_array arguments = {
        .address = cpython_word(python, code + at->code_cell_arguments),
        .count = cpython_items(python, cpython_word(python, code + at->code_cell_names)).count,
    };
    uint64_t first_cell = target_u32(python->target, code + at->code_local_count);
    for (uint64_t i = 0; arguments.address && i < arguments.count && i < MOST_VARIABLES; i++)
        if (cpython_item(python, arguments, i) == slot)
            return read_slot(python, frame, first_cell + i);
    return 0;
}

static uint64_t read_variable(struct cpython *python, const struct cpython_frame *frame,
                              uint64_t slot)
{
    uint64_t value = read_slot(python, frame, slot);
    if (!value && python->minor <= 10)
        value = moved_argument(python, frame, slot);
    return cpython_is(python, value, "cell") ? cpython_word(python, value + python->at.object_body)
                                             : value;
}

static cpython_bindings read_variables(struct cpython *python, const struct cpython_frame *frame,
                                       uint64_t most)
{
    struct cpython_array names = cpython_items(
        python, cpython_word(python, frame->code->address + python->at.code_local_names));
    cpython_bindings variables = {0};
    for (uint64_t slot = 0; slot < names.count && slot < most && slot < MOST_VARIABLES; slot++) {
        const char *name = cpython_name(python, cpython_item(python, names, slot));
        uint64_t value = read_variable(python, frame, slot);
        if (name && value)
            *vector_push(NULL, &variables) = (struct cpython_binding){name, value};
    }
    return variables;
}

cpython_bindings cpython_arguments(struct cpython *python, const struct cpython_frame *frame)
{
    uint64_t code = frame->code->address;
    uint64_t positional = target_u32(python->target, code + python->at.code_positional_count);
    uint64_t keyword = target_u32(python->target, code + python->at.code_keyword_count);
    return read_variables(python, frame, positional + keyword);
}

cpython_bindings cpython_locals(struct cpython *python, const struct cpython_frame *frame)
{
    return read_variables(python, frame, MOST_VARIABLES);
}

uint64_t cpython_self(struct cpython *python, const struct cpython_frame *frame)
{
    return read_variable(python, frame, 0);
}

bool cpython_frame_is_threading(const struct cpython_frame *frame, const char *function)
{
    return string_equals(frame->code->name, function) &&
           string_equals(path_basename(frame->code->file), "threading.py");
}
