#include "runtimes/cpython/frames.h"

#include "runtimes/cpython/lines.h"
#include "runtimes/cpython/object.h"

enum {
    MOST_FRAMES = 1 << 17,
    MOST_VARIABLES = 256,
    LARGEST_TABLE = 16 * MIB,
};

enum frame_owner { OWNED_BY_GENERATOR = 1, OWNED_BY_INTERPRETER = 3 };

/* From 3.14 a frame's references have a tag in their low bits; with both set it is no pointer. */
static uint64_t read_reference(struct cpython *python, uint64_t address)
{
    enum { TAG = 3 };
    uint64_t reference = cpython_word(python, address);
    return (reference & TAG) == TAG ? 0 : reference & ~(uint64_t)TAG;
}

static struct cursor read_table(struct cpython *python, uint64_t field)
{
    struct cpython_array bytes = cpython_bytes(python, cpython_word(python, field));
    const char *copy = bytes.count <= LARGEST_TABLE ? target_text(python->target, bytes.address,
                                                                  bytes.count, &python->scratch)
                                                    : NULL;
    return cursor_over(copy, copy ? bytes.count : 0);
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

    struct arena *arena = &python->workspace->report->arena;
    struct cpython_code *code = arena_new(&python->scratch, struct cpython_code);
    code->address = address;
    code->name = arena_string(arena, name);
    code->file = arena_string(arena, file);
    code->first_line = (int32_t)target_u32(python->target, address + at->code_first_line);
    code->lines = read_table(python, address + at->code_lines);
    if (at->code_handlers)
        code->handlers = read_table(python, address + at->code_handlers);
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
        return python->minor == 10 ? last * CPYTHON_CODE_UNIT : last;
    }
    uint64_t bytecode = code + at->code_bytecode;
    if (at->frame_bytecode_copy) {
        /* Free threads each specialize a copy of their own. The array begins with its size. */
        uint64_t copy = target_u32(python->target, frame + at->frame_bytecode_copy);
        uint64_t copies = cpython_word(python, code + at->code_bytecode_copies);
        if (copy > 0)
            bytecode = cpython_word(python, copies + CPYTHON_WORD + copy * CPYTHON_WORD);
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
    return offset >= first * CPYTHON_CODE_UNIT;
}

static bool read_frame(struct cpython *python, uint64_t address, struct cpython_frame *frame)
{
    const struct cpython_code *code = code_of(python, address);
    if (!code)
        return false;
    int64_t offset = instruction_offset(python, address, code->address);
    *frame = (struct cpython_frame){
        .address = address,
        .code = code,
        .offset = offset,
        .line = cpython_line_at(python->minor, code->lines, code->first_line, offset),
    };
    return true;
}

static bool add_frame(struct cpython *python, cpython_frames *frames, uint64_t address)
{
    struct cpython_frame frame;
    if (!read_frame(python, address, &frame))
        return false;
    if (has_begun(python, address, frame.code->address, frame.offset))
        vector_append(&python->scratch, frames, frame);
    return true;
}

static void end_group(cpython_frames *frames, size_t *first, uint64_t marker)
{
    for (; *first < frames->count; ++*first)
        frames->items[*first].marker = marker;
}

static bool read_chain(struct cpython *python, uint64_t frame, uint64_t cframe,
                       cpython_frames *frames)
{
    const struct cpython_offsets *at = &python->at;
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

bool cpython_read_frames(struct cpython *python, uint64_t thread_state, cpython_frames *frames)
{
    const struct cpython_offsets *at = &python->at;
    uint64_t cframe = at->thread_frame ? 0 : cpython_word(python, thread_state + at->thread_cframe);
    uint64_t frame = cpython_word(python, at->thread_frame ? thread_state + at->thread_frame
                                                           : cframe + at->cframe_frame);
    return read_chain(python, frame, cframe, frames);
}

bool cpython_read_callers(struct cpython *python, uint64_t frame, cpython_frames *frames)
{
    return read_chain(python, frame, 0, frames);
}

/* From 3.11 the frame is part of the object, and stays there when it has ended. */
bool cpython_read_coroutine(struct cpython *python, uint64_t object, struct cpython_frame *frame)
{
    const struct cpython_offsets *at = &python->at;
    if (!string_is_any(cpython_type_of(python, object)->name, "coroutine", "generator",
                       "async_generator"))
        return false;
    if (python->minor <= 10)
        return read_frame(python, cpython_word(python, object + at->coroutine_frame), frame);
    int8_t stage = (int8_t)target_u8(python->target, object + at->coroutine_stage);
    return stage < (int8_t)at->coroutine_ended &&
           read_frame(python, object + at->coroutine_frame, frame);
}

uint64_t cpython_frame_of_object(struct cpython *python, uint64_t object)
{
    return python->minor <= 10 ? object
                               : cpython_word(python, object + python->at.frame_object_frame);
}

static uint64_t stack_bottom(struct cpython *python, const struct cpython_frame *frame)
{
    const struct cpython_offsets *at = &python->at;
    if (python->minor <= 10)
        return cpython_word(python, frame->address + at->frame_stack);
    uint64_t slots = target_u32(python->target, frame->code->address + at->code_slot_count);
    return frame->address + at->frame_locals + slots * CPYTHON_WORD;
}

uint64_t cpython_stack_item(struct cpython *python, const struct cpython_frame *frame,
                            uint64_t index)
{
    return read_reference(python, stack_bottom(python, frame) + index * CPYTHON_WORD);
}

/* The top is a pointer; but in 3.10 it is the depth, and from 3.11 to 3.13 a count of all slots. */
uint64_t cpython_stack_depth(struct cpython *python, const struct cpython_frame *frame)
{
    uint64_t field = frame->address + python->at.frame_stack_top;
    uint64_t bottom = stack_bottom(python, frame), top = cpython_word(python, field);
    if (python->minor >= 10 && python->minor <= 13) {
        uint64_t base = python->minor == 10 ? bottom : frame->address + python->at.frame_locals;
        top = base + (uint64_t)(int32_t)top * CPYTHON_WORD;
    }
    return top > bottom ? (top - bottom) / CPYTHON_WORD : 0;
}

static uint64_t read_slot(struct cpython *python, const struct cpython_frame *frame, uint64_t slot)
{
    return read_reference(python, frame->address + python->at.frame_locals + slot * CPYTHON_WORD);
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

static bool has_variable(const cpython_bindings *variables, const char *name)
{
    vector_for_each (variable, variables)
        if (string_equals(variable->name, name))
            return true;
    return false;
}

/* Until 3.10, two more tuples name what closures share, which may repeat an argument. */
static cpython_bindings read_variables(struct cpython *python, const struct cpython_frame *frame,
                                       uint64_t most)
{
    const struct cpython_offsets *at = &python->at;
    const uint32_t tuples[] = {at->code_local_names, at->code_cell_names, at->code_free_names};
    cpython_bindings variables = {0};
    uint64_t slot = 0;
    for (size_t i = 0; i < COUNT_OF(tuples) && tuples[i]; i++) {
        struct cpython_array names =
            cpython_items(python, cpython_word(python, frame->code->address + tuples[i]));
        for (uint64_t j = 0; j < names.count && slot < MIN(most, MOST_VARIABLES); j++) {
            const char *name = cpython_name(python, cpython_item(python, names, j));
            uint64_t value = read_variable(python, frame, slot++);
            if (name && value && (i == 0 || !has_variable(&variables, name)))
                *vector_push(NULL, &variables) = (struct cpython_binding){name, value};
        }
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

uint64_t cpython_local(struct cpython *python, const struct cpython_frame *frame, const char *name)
{
    return cpython_bindings_take(cpython_locals(python, frame), name);
}

bool cpython_frame_is(const struct cpython_frame *frame, const char *file, const char *function)
{
    const char *path = frame->code->file;
    if ((function && !string_equals(frame->code->name, function)) || !string_ends_with(path, file))
        return false;
    size_t folder = strlen(path) - strlen(file);
    return folder == 0 || path[folder - 1] == '/';
}
