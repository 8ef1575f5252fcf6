#include "runtimes/go/frames.h"

const struct go_function *go_function_of(struct go *go, uint64_t address)
{
    const struct map_entry *known = map_find(&go->now.functions, address);
    struct go_function function;
    if (known || !go_function_at(&go->table, address, &function))
        return known ? known->pointer : NULL;
    struct go_function *kept = arena_new(&go->now.arena, struct go_function);
    *kept = function;
    return map_insert(&go->now.functions, address, NULL)->pointer = kept;
}

/* A signal handler makes it look as if the instruction that it interrupted had called these. */
static bool was_interrupted(struct go *go, const struct stack *stack, size_t index)
{
    if (index > 0) {
        const struct go_function *callee =
            go_function_of(go, native_frame_address(&stack->frames.items[index - 1]));
        return callee && string_is_any(callee->name, "runtime.sigpanic", "runtime.asyncPreempt");
    }
    /* Nor has a goroutine that has not started made a call. */
    uint64_t pc = stack->frames.items[0].pc;
    const struct go_function *function = go_function_of(go, pc);
    return function && function->entry == pc;
}

bool go_frame_function(struct go *go, const struct stack *stack, size_t index,
                       struct go_function *function, uint64_t *address)
{
    const struct native_frame *frame = &stack->frames.items[index];
    if (frame->module || frame->trampoline)
        return false;
    *address = was_interrupted(go, stack, index) ? frame->pc : native_frame_address(frame);
    const struct go_function *found = go_function_of(go, *address);
    if (found)
        *function = *found;
    return found;
}

size_t go_find_frame(struct go *go, const struct stack *stack, const char *const *names)
{
    struct go_function function;
    uint64_t address;
    for (size_t i = 0; i < stack->frames.count; i++)
        if (go_frame_function(go, stack, i, &function, &address) &&
            slice_is_any(slice_of(function.name), names))
            return i;
    return stack->frames.count;
}

/* As Go prints it, with "[...]" for the arguments of a generic function. */
static const char *short_name(struct arena *arena, const char *name)
{
    const char *open = name ? strchr(name, '[') : NULL, *close = open ? strrchr(open, ']') : NULL;
    if (!close)
        return arena_string(arena, name);
    return arena_format(arena, "%.*s[...%s", (int)(open - name), name, close);
}

/* Thousands of goroutines stand at a few addresses, so each is looked up once. */
static const frame_list *frames_at(struct go *go, const struct go_function *function,
                                   uint64_t address)
{
    bool added;
    struct map_entry *entry = map_insert(&go->now.frames, address, &added);
    if (!added)
        return entry->pointer;

    struct arena *arena = &go->workspace->report->arena;
    frame_list *frames = entry->pointer = arena_new(&go->now.arena, frame_list);
    AUTO_VECTOR go_call_list calls = {0};
    go_calls_at(&go->table, function, address, &calls);
    vector_for_each (call, &calls)
        *vector_push(&go->now.arena, frames) = (struct frame){
            .language = LANGUAGE_GO,
            .function = short_name(arena, call->function),
            .module = arena_string(arena, go->table.module->path),
            .file = arena_string(arena, call->file),
            .line = call->line,
            .inlined = call != vector_last(&calls),
        };
    return frames;
}

void go_add_frames(struct go *go, struct stack *stack)
{
    for (size_t i = 0; i < stack->frames.count; i++) {
        struct go_function function;
        uint64_t address;
        if (!go_frame_function(go, stack, i, &function, &address))
            continue;
        const frame_list *frames = frames_at(go, &function, address);
        vector_for_each (known, frames) {
            struct frame frame = *known;
            frame.found_by = stack->frames.items[i].found_by;
            frame.interrupted = address == stack->frames.items[i].pc;
            stack_attach(stack, i, &frame);
        }
    }
}
