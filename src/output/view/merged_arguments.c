#include "output/view/merged_arguments.h"

#include "names/labels.h"
#include "output/view/stack_rows.h"

enum { MOST_CALLS = 2 };

/* The arguments of the frame that lies so deep below the outermost. */
static const pair_list *arguments_at(const frame_list *frames, size_t depth)
{
    static const pair_list none;
    return depth < frames->count ? &frames->items[frames->count - 1 - depth].arguments : &none;
}

static bool has_argument(const pair_list *arguments, const struct pair *argument)
{
    return string_equals(pairs_get(arguments, argument->name), argument->value);
}

static bool all_have(const struct thread_set *sets, size_t set_count, size_t depth,
                     const struct pair *argument)
{
    for (const struct thread_set *set = sets; set < sets + set_count; set++)
        vector_for_each (thread, &set->threads)
            if (!has_argument(arguments_at(&(*thread)->frames, depth), argument))
                return false;
    return true;
}

frame_list merge_frames(struct arena *arena, const struct thread_set *sets, size_t set_count,
                        size_t start, size_t end)
{
    const frame_list *first = &sets->threads.items[0]->frames;
    frame_list merged = {0};
    for (size_t depth = end; depth-- > start;) {
        struct frame frame = first->items[first->count - 1 - depth];
        frame.arguments = (pair_list){0};
        vector_for_each (argument, arguments_at(first, depth))
            if (all_have(sets, set_count, depth, argument))
                vector_append(arena, &frame.arguments, *argument);
        vector_append(arena, &merged, frame);
    }
    return merged;
}

const char *describe_own_arguments(struct arena *arena, const struct thread *thread,
                                   const frame_list *merged, bool full)
{
    AUTO_BUFFER struct buffer text = {0};
    size_t calls = 0;
    size_t depth = thread->frames.count;
    vector_for_each (frame, &thread->frames) {
        const pair_list *shared = arguments_at(merged, --depth);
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
