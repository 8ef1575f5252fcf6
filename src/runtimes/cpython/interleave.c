#include "runtimes/cpython/interleave.h"

#include "runtimes/cpython/repr.h"

static void add_arguments(struct cpython *python, const struct cpython_frame *source,
                          struct frame *frame)
{
    AUTO_VECTOR cpython_bindings arguments = cpython_arguments(python, source);
    AUTO_BUFFER struct buffer value = {0};
    vector_for_each (argument, &arguments) {
        buffer_truncate(&value, 0);
        if (cpython_repr(python, argument->value, &value))
            pairs_set(&python->workspace->report->arena, &frame->arguments,
                      slice_of(argument->name), buffer_slice(&value));
    }
}

static void attach(struct cpython *python, const struct cpython_frame *source, struct stack *stack,
                   size_t native)
{
    struct frame frame = {
        .function = source->code->name,
        .language = LANGUAGE_PYTHON,
        .file = source->code->file,
        .line = MAX(source->line, 0),
        .found_by = FOUND_BY_RUNTIME,
    };
    if (python->workspace->locals)
        add_arguments(python, source, &frame);
    stack_attach(stack, native, &frame);
}

/*
 * The native frames of the evaluator. A compiler splits off its cold part, which has no name in a
 * stripped build but the same size of frame: `cold_size`, unless it is 0, admits those.
 */
static index_list find_evaluators(struct cpython *python, const struct stack *stack,
                                  uint64_t cold_size)
{
    index_list evaluators = {0};
    for (size_t i = 0; i < stack->frames.count; i++) {
        const struct native_frame *frame = &stack->frames.items[i];
        if (frame->module != python->module)
            continue;
        const char *symbol = native_frame_symbol(frame);
        if (symbol ? string_starts_with(symbol, "_PyEval_EvalFrameDefault")
                   : cold_size && frame->end - frame->sp == cold_size)
            vector_append(NULL, &evaluators, i);
    }
    return evaluators;
}

static void interleave_by_counting(struct cpython *python, const cpython_frames *frames,
                                   struct stack *stack)
{
    AUTO_VECTOR index_list evaluators = find_evaluators(python, stack, 0);
    if (evaluators.count > 0 && evaluators.count < frames->count) {
        const struct native_frame *model = &stack->frames.items[*vector_last(&evaluators)];
        vector_free(&evaluators);
        evaluators = find_evaluators(python, stack, model->end - model->sp);
    }
    /* A spare call is the innermost: it has yet to link its frame, or has just unlinked it. */
    size_t next = evaluators.count > frames->count ? evaluators.count - frames->count : 0;
    vector_for_each (frame, frames)
        attach(python, frame, stack,
               next < evaluators.count ? evaluators.items[next++] : stack->frames.count);
}

static void interleave_by_markers(struct cpython *python, const cpython_frames *frames,
                                  struct stack *stack)
{
    uint64_t marker = 0;
    size_t native = stack->frames.count;
    vector_for_each (frame, frames) {
        if (EXCHANGE(marker, frame->marker) != frame->marker)
            native = stack_frame_holding(stack, marker);
        attach(python, frame, stack, native);
    }
}

void cpython_interleave(struct cpython *python, const cpython_frames *frames, struct stack *stack)
{
    if (frames->count == 0)
        return;
    if (python->minor <= 10)
        interleave_by_counting(python, frames, stack);
    else
        interleave_by_markers(python, frames, stack);
}
