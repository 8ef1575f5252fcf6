/*
 * All threads as one tree, from their outermost frames inward. A branch holds the frames that its
 * threads share, and forks where they part; each leaf is one set of equal threads.
 */
#include "base/hash.h"
#include "base/map.h"
#include "base/text.h"
#include "names/labels.h"
#include "names/roles.h"
#include "output/html/parts.h"
#include "output/view/merged_arguments.h"

/* Threads that still share frames this many forks down are listed side by side. */
enum { DEEPEST_FORK = 12, MOST_ROWS = 24 };

struct thread_tree {
    struct buffer *out;
    struct arena *arena;
    const struct report *report;
    bool full;
};

/* Its sets keep their order, so the first is the one that matters most. */
struct branch {
    thread_sets sets;
    size_t start, end; /* its frames, counted from the outermost */
    size_t threads;
    frame_list shown; /* its frames and those of the branches above, as they are shown */
};
typedef VECTOR(struct branch) branch_list;

static const frame_list *frames_of(const struct thread_set *set)
{
    return &set->threads.items[0]->frames;
}

static uint64_t key_at(const struct thread_set *set, size_t depth)
{
    const frame_list *frames = frames_of(set);
    return frame_hash(HASH_START, &frames->items[frames->count - 1 - depth]);
}

static bool all_agree_at(const thread_sets *sets, size_t depth)
{
    vector_for_each (set, sets)
        if (depth >= frames_of(set)->count || key_at(set, depth) != key_at(sets->items, depth))
            return false;
    return true;
}

static branch_list fork_at(struct arena *arena, const struct branch *parent, bool merge)
{
    branch_list branches = {0};
    AUTO_MAP struct map by_frame = {0};
    size_t depth = parent->end;
    vector_for_each (set, &parent->sets) {
        bool added;
        bool goes_on = merge && depth < frames_of(set)->count;
        struct map_entry *entry =
            map_insert(&by_frame, goes_on ? key_at(set, depth) : (uintptr_t)set, &added);
        if (added) {
            entry->index = branches.count;
            *vector_push(arena, &branches) = (struct branch){.start = depth, .end = depth};
        }
        vector_append(arena, &branches.items[entry->index].sets, *set);
        branches.items[entry->index].threads += set->threads.count;
    }
    vector_for_each (branch, &branches)
        while (all_agree_at(&branch->sets, branch->end))
            branch->end++;
    return branches;
}

/* What tells a shut branch from its neighbours: the innermost of the user's frames, if any. */
static const char *hint_for(struct arena *arena, const frame_list *frames)
{
    struct thread part = {.frames = *frames};
    const struct frame *frame = thread_user_frame(&part) ?: thread_blamed_frame(&part);
    return frames->count > 0 ? label_function(arena, frame ?: frames->items) : "";
}

/* Each thread of a leaf, with the arguments that the branches above it could not show. */
static void add_members(const struct thread_tree *tree, const struct branch *leaf)
{
    AUTO_BUFFER struct buffer items = {0};
    vector_for_each (thread, &leaf->sets.items->threads) {
        const char *own = describe_own_arguments(tree->arena, *thread, &leaf->shown, tree->full);
        const char *label = label_thread(tree->arena, tree->report, *thread);
        if (own)
            html_add(&items, "<li>%s <code>%s</code></li>", label, own);
        else if (leaf->threads > 1)
            html_add(&items, "<li>%s</li>", label);
    }
    if (items.size > 0)
        buffer_format(tree->out, "<ul class=\"members\">%s</ul>", items.data);
}

/* Leaves its <li> and <details> open. */
static void open_branch(const struct thread_tree *tree, const struct branch *parent,
                        struct branch *branch)
{
    const struct thread_set *first = branch->sets.items;
    frame_list frames =
        merge_frames(tree->arena, first, branch->sets.count, branch->start, branch->end);
    vector_for_each (frame, &frames)
        vector_append(tree->arena, &branch->shown, *frame);
    vector_for_each (frame, &parent->shown)
        vector_append(tree->arena, &branch->shown, *frame);

    bool leaf = branch->sets.count == 1;
    struct stack_view stack = {
        arena_string(tree->arena, text_count(branch->threads, "thread").text)};
    if (leaf)
        stack = view_describe_set(tree->arena, tree->report, first, false);
    struct folding folding = {.none = tree->full,
                              .keep_handler = true,
                              .keep_folds = true,
                              .outermost_first = true,
                              .most_rows = MOST_ROWS};
    stack.rows = stack_rows_build(tree->arena, &frames, folding);

    html_add(tree->out,
             "<li><details class=\"branch%s\"%s><summary><b>%s</b> <code>%s</code></summary>\n",
             first->importance == IMPORTANCE_FAILING ? " failing" : "", leaf ? "" : " open",
             stack.title, leaf ? hint_for(tree->arena, &frames) : "");
    html_add_stack(tree->out, &stack, FOLDS_OPEN_OUTERMOST_FIRST);
    if (leaf)
        add_members(tree, branch);
}

static void add_fork(const struct thread_tree *tree, const struct branch *parent, int level)
{
    branch_list branches = fork_at(tree->arena, parent, level < DEEPEST_FORK);
    html_add(tree->out, "<ul class=\"fork\">");
    vector_for_each (branch, &branches) {
        open_branch(tree, parent, branch);
        if (branch->sets.count > 1)
            add_fork(tree, branch, level + 1);
        html_add(tree->out, "</details></li>\n");
    }
    html_add(tree->out, "</ul>");
}

void html_add_thread_tree(struct buffer *out, const struct report *report, bool full)
{
    AUTO_ARENA struct arena arena = {0};
    struct thread_tree tree = {out, &arena, report, full};
    struct branch root = {thread_sets_build(&arena, report)};
    html_add(out,
             "<section class=\"tree\"><h2>All %s, merged, outermost first</h2><div class=\"card\">",
             text_count(report->threads.count, "thread").text);
    add_fork(&tree, &root, 0);
    html_add(out, "</div></section>\n");
}
