/* A job's stacks are merged as threads are, so a thread stands in for each. */
#include "base/text.h"
#include "output/view/bundles.h"
#include "output/view/merged_arguments.h"
#include "output/view/tree_view.h"

/* A saved report may hold any number. */
enum { MOST_STACKS = 256 };

struct tree_builder {
    struct arena *arena;
    const struct job_stack *stacks;
    size_t count;
    struct thread *stand_ins; /* one for each stack */
    bool *on_way_to_lead;     /* for each stack */
};

static size_t index_of(const struct tree_builder *builder, const struct thread_set *set)
{
    return (size_t)(set->threads.items[0] - builder->stand_ins);
}

/* Its position, from 1. Only an earlier stack can be a parent, so the tree has no loop. */
static size_t parent_of(const struct tree_builder *builder, size_t index)
{
    size_t parent = (size_t)builder->stacks[index].parent;
    return parent <= index ? parent : 0;
}

static size_t size_of(const struct job_stack *stack)
{
    return (size_t)MIN(MAX(stack->count, 0), INT32_MAX);
}

static const char *count_processes(struct arena *arena, size_t count, bool ranks)
{
    if (ranks || count == 1)
        return arena_string(arena, text_count(count, ranks ? "rank" : "process").text);
    return arena_format(arena, "%zu processes", count);
}

static const char *title_for_fork(const struct tree_builder *builder, const thread_sets *sets)
{
    size_t count = 0;
    bool ranks = true;
    vector_for_each (set, sets) {
        const struct job_stack *stack = &builder->stacks[index_of(builder, set)];
        count += size_of(stack);
        ranks &= stack->ranks != NULL;
    }
    return count_processes(builder->arena, count, ranks);
}

static void describe_leaf(struct arena *arena, const struct job_stack *stack, struct branch *leaf)
{
    struct job_member member = {.state = stack->state,
                                .count = stack->count,
                                .pids = stack->pids,
                                .ranks = stack->ranks,
                                .call = stack->call};
    const char *doing = view_describe_doing(arena, &member);
    leaf->stack.title = view_describe_who(arena, &member);
    leaf->hint = stack->command
                     ? arena_format(arena, "%s%s%s", stack->command, *doing ? ", " : "", doing)
                     : doing;
    leaf->count = size_of(stack);
}

static branch_list build_children(const struct tree_builder *builder, size_t parent);

static branch_list build_branches(const struct tree_builder *builder, const struct bundle *parent)
{
    struct arena *arena = builder->arena;
    branch_list branches = {0};
    bundle_list bundles = bundle_fork(arena, parent);
    vector_for_each (bundle, &bundles) {
        size_t first = index_of(builder, bundle->sets.items);
        struct branch branch = {.failing = builder->on_way_to_lead[first]};
        if (bundle->sets.count == 1) {
            describe_leaf(arena, &builder->stacks[first], &branch);
            branch.branches = build_children(builder, first + 1);
        } else {
            branch.stack.title = title_for_fork(builder, &bundle->sets);
            branch.branches = build_branches(builder, bundle);
        }
        frame_list frames = merge_frames(arena, bundle->sets.items, 1, bundle->start, bundle->end);
        struct stack_row all = {.frame = frames.items, .count = frames.count};
        branch.stack.rows = stack_rows_unfold(arena, &all, true);
        vector_append(arena, &branches, branch);
    }
    return branches;
}

static branch_list build_children(const struct tree_builder *builder, size_t parent)
{
    struct bundle root = {0};
    for (size_t i = 0; i < builder->count; i++) {
        if (parent_of(builder, i) != parent)
            continue;
        size_t position = builder->on_way_to_lead[i] ? 0 : root.sets.count;
        struct thread_set *set = vector_insert(builder->arena, &root.sets, position);
        vector_append(builder->arena, &set->threads, &builder->stand_ins[i]);
    }
    return build_branches(builder, &root);
}

static void add_absentees(struct arena *arena, const struct job_summary *job, size_t drawn,
                          branch_list *branches)
{
    struct job_member missing = {.count = job->missing_count, .ranks = job->missing_ranks};
    if (missing.ranks)
        *vector_push(arena, branches) = (struct branch){
            {view_describe_who(arena, &missing)}, "no report", .failing = job->lost_count > 0};
    size_t all = (size_t)job_count_processes(job);
    if (all > drawn)
        *vector_push(arena, branches) = (struct branch){
            {count_processes(arena, all - drawn, false)}, "elsewhere, and not drawn"};
}

struct tree_view job_tree_build(struct arena *arena, const struct job_summary *job)
{
    size_t count = MIN(job->stacks.count, MOST_STACKS);
    if (count == 0)
        return (struct tree_view){0};
    struct tree_builder builder = {arena, job->stacks.items, count,
                                   arena_array(arena, count, sizeof(struct thread)),
                                   arena_array(arena, count, sizeof(bool))};
    size_t drawn = 0;
    for (size_t i = count; i-- > 0;) {
        builder.stand_ins[i].frames = builder.stacks[i].frames;
        builder.on_way_to_lead[i] |= builder.stacks[i].leads;
        if (builder.on_way_to_lead[i] && parent_of(&builder, i))
            builder.on_way_to_lead[parent_of(&builder, i) - 1] = true;
        drawn += size_of(&builder.stacks[i]);
    }
    int64_t all = job_count_processes(job);
    struct tree_view tree = {
        arena_format(arena, "The job's %s, merged by their own code, outermost first",
                     count_processes(arena, (size_t)all, all == job_count_ranks(job))),
        build_children(&builder, 0)};
    add_absentees(arena, job, drawn, &tree.branches);
    return tree;
}
