#include "runtimes/node/frames.h"

#include "base/debug.h"
#include "runtimes/node/inlining.h"
#include "runtimes/node/object.h"
#include "runtimes/node/positions.h"
#include "unwind/guess.h"

#include <inttypes.h>

enum {
    WORD = sizeof(uint64_t),
    FRAME_CONTEXT = -8,
    FRAME_ARGUMENTS = 16,
    MARKER_LIMIT = 128,
    REGEXP_ARGUMENTS = 6, /* among which a builtin, or compiled code, has its regular expression */
    REGEXP_DATA_SOURCE = 16,
};

/* A slot that the prologue has yet to push reads as 0: what lies there is an earlier call's. */
static uint64_t slot(struct v8 *v8, const struct native_frame *frame, int offset)
{
    uint64_t address = frame->fp + (uint64_t)(int64_t)offset;
    return address >= frame->sp ? target_u64(v8->target, address) : 0;
}

static bool may_be_v8s(const struct v8 *v8, const struct native_frame *frame)
{
    return !frame->module || frame->module == v8->module;
}

/* The function of the frame at the frame pointer, or NULL if that is one of V8's own. */
static const struct v8_function *frame_function(struct v8 *v8, const struct native_frame *frame)
{
    if (!v8_is_object(slot(v8, frame, FRAME_CONTEXT)))
        return NULL;
    return v8_function_of_closure(v8, slot(v8, frame, v8->layout.frame_function));
}

static bool follow_frame_pointer(struct v8 *v8, const struct native_frame *frame,
                                 struct registers *registers)
{
    struct registers caller = guess_from_frame_record(v8->target, frame->fp);
    if (frame->fp < frame->sp || !target_is_code(v8->target, registers_pc(&caller)))
        return false;
    *registers = caller;
    return true;
}

/* A frame's spare slots may hold old return addresses, so where it is whole nothing is guessed. */
bool v8_step(struct v8 *v8, const struct stack *stack, struct registers *registers)
{
    const struct native_frame *frame = vector_last(&stack->frames);
    const struct v8_code *code = v8_code_at(v8, native_frame_address(frame));
    if (!code || (frame->interrupted && !v8_code_runs(v8, code, frame_function(v8, frame))))
        return false;
    return follow_frame_pointer(v8, frame, registers);
}

/* The frames into which optimised code is turned back have return addresses that no call made. */
bool v8_recover(struct v8 *v8, const struct stack *stack, struct registers *registers)
{
    const struct native_frame *frame = vector_last(&stack->frames);
    uint64_t marker = slot(v8, frame, FRAME_CONTEXT);
    bool marked = marker > 0 && marker < MARKER_LIMIT && marker % 2 == 0;
    return may_be_v8s(v8, frame) && (marked || frame_function(v8, frame)) &&
           follow_frame_pointer(v8, frame, registers);
}

static const char *regexp_source(struct v8 *v8, uint64_t value, bool may_be_data)
{
    if (v8_expect(v8, value, v8->layout.types.regexp))
        return v8_string(v8, v8_field(v8, value, v8->layout.regexp_source));
    /* From V8 13, compiled code is given the expression's data instead. */
    if (may_be_data && v8_type(v8, value) >= v8->layout.types.first_nonstring)
        return v8_string(v8, v8_field(v8, value, REGEXP_DATA_SOURCE));
    return NULL;
}

static void add_regexp_argument(struct v8 *v8, const struct native_frame *native, int arguments,
                                struct frame *frame)
{
    for (int i = 0; v8->workspace->locals && i < arguments; i++) {
        uint64_t value = slot(v8, native, FRAME_ARGUMENTS + i * WORD);
        const char *source = regexp_source(v8, value, frame->compiled);
        if (source) {
            pairs_set(&v8->workspace->report->arena, &frame->arguments, SLICE("regexp"),
                      slice_of(arena_format(&v8->now.arena, "/%s/", source)));
            return;
        }
    }
}

static void attach_regexp(struct v8 *v8, struct stack *stack, size_t index)
{
    struct frame frame = {
        .language = LANGUAGE_JAVASCRIPT,
        .function = "RegExp",
        .native_method = true,
        .compiled = true,
    };
    add_regexp_argument(v8, &stack->frames.items[index], REGEXP_ARGUMENTS, &frame);
    stack_attach(stack, index, &frame);
}

/* The offset is counted from the array's tagged address. Baseline code keeps a pointer there. */
static int64_t interpreted_position(struct v8 *v8, const struct native_frame *frame)
{
    uint64_t offset = slot(v8, frame, v8->layout.frame_bytecode_offset);
    if (!v8_is_integer(offset))
        return V8_NO_POSITION;
    return v8_bytecode_position(v8, slot(v8, frame, v8->layout.frame_bytecode),
                                (int64_t)v8_integer(offset) + 1 - v8->layout.bytecode_start);
}

/* The interpreter stores its offset only when it makes a call, and its handlers have no frames. */
static bool is_at_call(const struct stack *stack, size_t index)
{
    const struct native_frame *frame = &stack->frames.items[index];
    if (frame->interrupted || index == 0)
        return false;
    const struct native_frame *callee = frame - 1;
    return !callee->interrupted || callee->fp != frame->fp || frame->found_by == FOUND_BY_CFI;
}

/* Between its calls, optimised code records neither its line nor what is inlined there. */
static void find_calls(struct v8 *v8, const struct stack *stack, size_t index,
                       const struct v8_code *code, const struct v8_function *function,
                       v8_call_list *calls)
{
    const struct native_frame *frame = &stack->frames.items[index];
    int64_t position = V8_NO_POSITION;
    if (!code && is_at_call(stack, index))
        position = interpreted_position(v8, frame);
    else if (code && code->tier == V8_BASELINE)
        position = v8_baseline_position(v8, function->bytecode, code->positions,
                                        native_frame_address(frame) - code->start);
    else if (code && !frame->interrupted && v8_inlined_calls(v8, code, function, frame->pc, calls))
        return;
    if (position == V8_NO_POSITION && function->script)
        debug("frame", "V8 records no line for the frame at 0x%" PRIx64, frame->pc);
    calls->count = 0;
    vector_append(NULL, calls, ((struct v8_call){function, position}));
}

static void attach_function(struct v8 *v8, struct stack *stack, size_t index,
                            const struct v8_code *code, const struct v8_function *function)
{
    AUTO_VECTOR v8_call_list calls = {0};
    find_calls(v8, stack, index, code, function, &calls);
    vector_for_each (call, &calls) {
        struct frame frame = v8_function_frame(v8, call->function, call->position);
        frame.compiled = code != NULL;
        frame.inlined = call != vector_last(&calls);
        /* A regular expression is the receiver of `test`, and the first argument of `match`. */
        if (frame.native_method)
            add_regexp_argument(v8, &stack->frames.items[index], 2, &frame);
        stack_attach(stack, index, &frame);
    }
}

/* V8's generated code has no CFI. A frame of C++ may hold anything below its frame pointer. */
static bool owns_frame_pointer(const struct stack *stack, size_t index)
{
    const struct native_frame *frame = &stack->frames.items[index];
    if (index + 1 == stack->frames.count)
        return false;
    const struct native_frame *caller = frame + 1;
    return caller->found_by != FOUND_BY_CFI && caller->sp == frame->fp + FRAME_ARGUMENTS;
}

void v8_add_frames(struct v8 *v8, struct stack *stack)
{
    for (size_t i = 0; i < stack->frames.count; i++) {
        const struct native_frame *frame = &stack->frames.items[i];
        if (!may_be_v8s(v8, frame) || !owns_frame_pointer(stack, i))
            continue;
        const struct v8_code *code = v8_code_at(v8, native_frame_address(frame));
        const struct v8_function *function = frame_function(v8, frame);
        if (code && code->tier == V8_REGEXP && !function)
            attach_regexp(v8, stack, i);
        else if (function)
            attach_function(v8, stack, i, code && v8_code_runs(v8, code, function) ? code : NULL,
                            function);
        else if (code && code->tier >= V8_BASELINE && !frame->interrupted)
            report_add_note(v8->workspace->report,
                            "JavaScript frames are missing: V8's objects are damaged, "
                            "or are not laid out as its version promises.");
    }
}
