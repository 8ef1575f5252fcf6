#include "output/view/merged_arguments.h"

#include "names/labels.h"
#include "output/view/stack_rows.h"

enum { MOST_CALLS = 2 };

/* Goes along a stack in step with another, which may differ from it in internal frames. */
struct follower {
    const frame_list *frames;
    bool outermost_first;
    size_t passed;
};

/* The arguments of its frame that stands for the other's next one. */
static const pair_list *follow(struct follower *follower, const struct frame *next)
{
    static const pair_list none;
    const frame_list *frames = follower->frames;
    bool internal = frame_is_runtime_internal(next);
    while (follower->passed < frames->count) {
        size_t passed = follower->passed;
        const struct frame *frame =
            &frames->items[follower->outermost_first ? frames->count - 1 - passed : passed];
        bool same_kind = frame_is_runtime_internal(frame) == internal;
        if (internal && !(same_kind && string_equals(frame->function, next->function)))
            break;
        follower->passed++;
        if (same_kind)
            return &frame->arguments;
    }
    return &none;
}

static bool has_argument(const pair_list *arguments, const struct pair *argument)
{
    return string_equals(pairs_get(arguments, argument->name), argument->value);
}

static void keep_shared(pair_list *arguments, const pair_list *others)
{
    for (size_t i = arguments->count; i-- > 0;)
        if (!has_argument(others, &arguments->items[i]))
            vector_remove(arguments, i, 1);
}

frame_list merge_frames(struct arena *arena, const struct thread_set *sets, size_t set_count,
                        size_t start, size_t end)
{
    const frame_list *first = &sets->threads.items[0]->frames;
    frame_list merged = {0};
    for (size_t depth = end; depth-- > start;) {
        const struct frame *frame = &first->items[first->count - 1 - depth];
        vector_append(arena, &merged, *frame);
        pair_list *arguments = &vector_last(&merged)->arguments;
        *arguments = (pair_list){0};
        vector_for_each (argument, &frame->arguments)
            vector_append(arena, arguments, *argument);
    }
    for (const struct thread_set *set = sets; set < sets + set_count; set++) {
        vector_for_each (thread, &set->threads) {
            struct follower follower = {.frames = &(*thread)->frames, .outermost_first = true};
            for (size_t depth = 0; depth < end; depth++) {
                const pair_list *own = follow(&follower, &first->items[first->count - 1 - depth]);
                if (depth >= start)
                    keep_shared(&merged.items[end - 1 - depth].arguments, own);
            }
        }
    }
    return merged;
}

const char *describe_own_arguments(struct arena *arena, const struct thread *thread,
                                   const frame_list *merged, bool full)
{
    AUTO_BUFFER struct buffer text = {0};
    size_t calls = 0;
    struct follower follower = {.frames = merged};
    vector_for_each (frame, &thread->frames) {
        const pair_list *shared = follow(&follower, frame);
        if (!full && (frame->role != ROLE_USER || calls == MOST_CALLS))
            continue;
        struct frame own = {.role = frame->role};
        vector_for_each (argument, &frame->arguments)
            if (!has_argument(shared, argument))
                vector_append(arena, &own.arguments, *argument);
        if (own.arguments.count > 0)
            buffer_format(&text, "%s%s(%s)", calls++ ? " under " : "", label_function(arena, frame),
                          describe_arguments(arena, &own, full));
    }
    return text.size ? arena_slice(arena, buffer_slice(&text)) : NULL;
}
