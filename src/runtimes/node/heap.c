#include "runtimes/node/heap.h"

enum {
    WORD = sizeof(uint64_t),
    ABORT_FRAMES = 12,
    REPORTING_FRAMES = 4, /* between the handler and the allocation that failed */
    FRAME_LIMIT = 64 * KIB,
    MESSAGE_LIMIT = 128,
};

static size_t frame_size(const struct native_frame *frame)
{
    return frame->end > frame->sp ? MIN(frame->end - frame->sp, FRAME_LIMIT) : 0;
}

/* The handler prints one of two constant strings, and passes it by reference. */
static void add_reason(struct v8 *v8, const struct native_frame *handler)
{
    for (size_t offset = 0; offset < frame_size(handler); offset += WORD) {
        uint64_t address = target_u64(v8->target, handler->sp + offset);
        if (target_module_at(v8->target, address) != v8->module)
            continue;
        const char *text = target_string(v8->target, address, MESSAGE_LIMIT, &v8->now.arena);
        if (string_starts_with(text, "Allocation failed - "))
            report_add_message(v8->workspace->report, MESSAGE_FATAL, slice_of(text));
    }
}

/* V8 copies the last lines of its collector's trace onto the stack, for a dump to have them. */
static void add_last_collection(struct v8 *v8, const struct native_frame *frame)
{
    size_t size = frame_size(frame);
    struct slice bytes = {target_text(v8->target, frame->sp, size, &v8->now.arena), size};
    size_t start = bytes.data ? slice_find_last(bytes, "ms: Mark-Compact") : SLICE_NOT_FOUND;
    if (start == SLICE_NOT_FOUND)
        return;
    struct slice rest = slice_from(bytes, start + strlen("ms: "));
    report_add_message(v8->workspace->report, MESSAGE_NEARBY,
                       slice_take_while(&rest, char_is_printable));
}

void v8_read_exhaustion(struct v8 *v8, const struct stack *stack)
{
    size_t handler = stack_find_symbol(stack, 0, ABORT_FRAMES, WORDS("4node15OOMErrorHandler"));
    if (handler == stack->frames.count)
        return;
    add_reason(v8, &stack->frames.items[handler]);
    for (size_t i = handler + 1; i < MIN(handler + REPORTING_FRAMES, stack->frames.count); i++)
        add_last_collection(v8, &stack->frames.items[i]);
}
