/* What runtimes do with a stack. Its vectors are on the heap. */
#include "runtimes/runtime.h"

void stack_attach(struct stack *stack, size_t native, const struct frame *frame)
{
    struct attached_frame *attached = vector_push(NULL, &stack->attached);
    attached->native = MIN(native, stack->frames.count);
    attached->frame = *frame;
    attached->frame.found_by = frame->found_by ?: FOUND_BY_RUNTIME;
}

/* Addresses rise towards the outer frames, but afresh after each change of stack. */
size_t stack_frame_holding(const struct stack *stack, uint64_t address)
{
    const struct native_frame *frames = stack->frames.items;
    for (size_t first = 0; first < stack->frames.count; first = frames[first].run_end) {
        size_t low = first, high = frames[first].run_end;
        while (high - low > 1) {
            size_t middle = low + (high - low) / 2;
            if (frames[middle].sp <= address)
                low = middle;
            else
                high = middle;
        }
        if (address >= frames[low].sp && address < frames[low].end)
            return low;
    }
    return stack->frames.count;
}

const char *native_frame_symbol(const struct native_frame *frame)
{
    const struct target_module *module = frame->module;
    struct symbol symbol;
    bool found =
        module && module->file &&
        module_symbol_at(module->file, native_frame_address(frame) - module->bias, &symbol);
    return found ? symbol.name : NULL;
}

size_t stack_find_symbol(const struct stack *stack, size_t first, size_t limit,
                         const char *const *parts)
{
    for (size_t i = first; i < stack->frames.count && i - first < limit; i++)
        if (slice_contains_any(slice_of(native_frame_symbol(&stack->frames.items[i])), parts))
            return i;
    return stack->frames.count;
}
