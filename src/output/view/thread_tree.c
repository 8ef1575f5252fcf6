#include "base/text.h"
#include "names/labels.h"
#include "names/roles.h"
#include "output/view/bundles.h"
#include "output/view/merged_arguments.h"
#include "output/view/tree_view.h"

enum { MOST_ROWS = 24, MOST_MEMBERS = 10000 };

struct tree_builder {
    struct arena *arena;
    const struct report *report;
    bool full;
};

static const char *count_threads(struct arena *arena, const thread_sets *sets)
{
    size_t threads = 0;
    size_t tasks = 0;
    vector_for_each (set, sets)
        *(set->threads.items[0]->task ? &tasks : &threads) += set->threads.count;
    return arena_format(arena, "%s%s%s", threads ? text_count(threads, "thread").text : "",
                        threads && tasks ? " and " : "",
                        tasks ? text_count(tasks, "task").text : "");
}

/* The innermost of the user's frames, or else the innermost of all. */
static const char *hint_for(struct arena *arena, const frame_list *frames)
{
    struct thread part = {.frames = *frames};
    const struct frame *frame = thread_user_frame(&part) ?: thread_top_frame(&part);
    return frame ? label_function(arena, frame) : NULL;
}

/* `shown` is the whole stack of a leaf, with the arguments that its branches could show. */
static pair_list list_members(const struct tree_builder *builder, const struct thread_set *set,
                              const frame_list *shown)
{
    pair_list members = {0};
    for (size_t i = 0; i < set->threads.count && (builder->full || i < MOST_MEMBERS); i++) {
        const struct thread *thread = set->threads.items[i];
        const char *own = describe_own_arguments(builder->arena, thread, shown, builder->full);
        if (own || set->threads.count > 1)
            *vector_push(builder->arena, &members) =
                (struct pair){label_thread(builder->arena, builder->report, thread), own};
    }
    return members;
}

static branch_list build_branches(const struct tree_builder *builder, const struct bundle *parent,
                                  const frame_list *outer);

static struct branch build_branch(const struct tree_builder *builder, const struct bundle *bundle,
                                  const frame_list *outer)
{
    struct arena *arena = builder->arena;
    const struct thread_set *first = bundle->sets.items;
    frame_list frames = merge_frames(arena, first, bundle->sets.count, bundle->start, bundle->end);
    AUTO_VECTOR frame_list shown = {0};
    vector_for_each (frame, &frames)
        vector_append(NULL, &shown, *frame);
    vector_for_each (frame, outer)
        vector_append(NULL, &shown, *frame);

    struct branch branch = {.failing = first->importance == IMPORTANCE_FAILING};
    if (bundle->sets.count == 1) {
        branch.stack = view_describe_set(arena, builder->report, first, false);
        branch.hint = hint_for(arena, &frames);
        branch.count = first->threads.count;
        branch.members = list_members(builder, first, &shown);
    } else {
        branch.stack.title = count_threads(arena, &bundle->sets);
        branch.branches = build_branches(builder, bundle, &shown);
    }
    struct folding folding = {.none = builder->full,
                              .keep_handler = true,
                              .keep_folds = true,
                              .outermost_first = true,
                              .goes_on = branch.branches.count > 0,
                              .most_rows = MOST_ROWS};
    branch.stack.rows = stack_rows_build(arena, &frames, folding);
    return branch;
}

static branch_list build_branches(const struct tree_builder *builder, const struct bundle *parent,
                                  const frame_list *outer)
{
    branch_list branches = {0};
    bundle_list bundles = bundle_fork(builder->arena, parent);
    vector_for_each (bundle, &bundles)
        vector_append(builder->arena, &branches, build_branch(builder, bundle, outer));
    return branches;
}

struct tree_view thread_tree_build(struct arena *arena, const struct report *report, bool full)
{
    struct tree_builder builder = {arena, report, full};
    struct bundle root = {thread_sets_build(arena, report, full)};
    return (struct tree_view){
        arena_format(arena, "All %s, merged, outermost first", count_threads(arena, &root.sets)),
        build_branches(&builder, &root, &(frame_list){0})};
}
