/* Which stacks a view shows: the failing one of a crash, and all that matter in a snapshot. */
#include "output/view/view.h"

#include "base/map.h"
#include "base/text.h"
#include "names/labels.h"
#include "names/roles.h"
#include "output/view/merged_arguments.h"

#include <ctype.h>

enum {
    MOST_ROWS = 20,
    MOST_ROWS_OF_OTHERS = 8,
    MOST_STACKS = 8,
    MOST_NAMES = 3,
    MOST_LOCKS = 4,
    MOST_CALLERS = 2, /* stacks of the user's code, beside a crash that has none of it */
};

static const char *title_for_set(struct arena *arena, const struct report *report,
                                 const struct thread_set *set, bool full)
{
    const struct thread *first = set->threads.items[0];
    AUTO_BUFFER struct buffer title = {0};
    if (set->threads.count == 1) {
        buffer_add(&title, label_thread(arena, report, first));
        title.data[0] = (char)toupper(title.data[0]);
        if (first->state)
            buffer_format(&title, ", %s", first->state);
        return arena_slice(arena, buffer_slice(&title));
    }

    buffer_add(&title, text_count(set->threads.count, first->task ? "task" : "thread").text);
    size_t named = 0;
    for (size_t i = 0; i < set->threads.count && (full || i < MOST_NAMES); i++) {
        struct slice label = slice_of(label_thread(arena, report, set->threads.items[i]));
        if (slice_starts_with(label, "a ")) /* "a thread" */
            continue;
        slice_skip(&label, first->task ? "task " : "thread ");
        buffer_format(&title, "%s %.*s", named++ ? "," : ":", SLICE_ARGUMENTS(label));
    }
    if (named > 0 && named < set->threads.count)
        buffer_add(&title, ", …");
    return arena_slice(arena, buffer_slice(&title));
}

static const char *place_in(const struct lock *lock)
{
    return lock->class == WAIT_EXECUTOR || lock->class == WAIT_POOL ? "a place in " : "";
}

static const char *describe_wait(struct arena *arena, const struct thread_set *set)
{
    const struct lock *first = &set->threads.items[0]->waits_for;
    AUTO_MAP struct map ids = {0};
    vector_for_each (thread, &set->threads)
        map_insert_text(&ids, slice_of((*thread)->waits_for.id), NULL);
    if (ids.count > 1 && set->threads.items[0]->task)
        return arena_format(arena, "waits for %s, or another such: there are %zu",
                            label_lock(arena, first), ids.count);
    return arena_format(arena, "waits for %s%s", place_in(first), label_lock(arena, first));
}

static string_list remarks_on(struct arena *arena, const struct thread_set *set, bool full)
{
    string_list remarks = {0};
    const struct thread *thread = set->threads.items[0];
    bool alone = set->threads.count == 1;
    const struct system_call *call = &thread->system_call;
    if (thread->waits_for.kind)
        vector_append(arena, &remarks, describe_wait(arena, set));
    else if (call->name && call->object && alone)
        vector_append(arena, &remarks,
                      arena_format(arena, "in %s on %s", call->name, call->object));
    for (size_t i = 0; alone && i < thread->holds.count && (full || i < MOST_LOCKS); i++)
        vector_append(arena, &remarks,
                      arena_format(arena, "holds %s%s", place_in(&thread->holds.items[i]),
                                   label_lock(arena, &thread->holds.items[i])));
    return remarks;
}

struct stack_view view_describe_set(struct arena *arena, const struct report *report,
                                    const struct thread_set *set, bool full)
{
    return (struct stack_view){
        .title = title_for_set(arena, report, set, full),
        .remarks = remarks_on(arena, set, full),
    };
}

static pair_list list_differences(struct view *view, const struct report *report,
                                  const struct thread_set *set, const frame_list *shared, bool full)
{
    struct arena *arena = &view->arena;
    pair_list differences = {0};
    size_t unlisted = 0;
    vector_for_each (thread, &set->threads) {
        const char *own = describe_own_arguments(arena, *thread, shared, full);
        if (own && (full || differences.count < MOST_NAMES))
            *vector_push(arena, &differences) =
                (struct pair){label_thread(arena, report, *thread), own};
        else if (own)
            unlisted++;
    }
    if (unlisted > 0)
        *vector_push(arena, &differences) = (struct pair){
            "…", arena_format(arena, "and %zu more (%s)", unlisted,
                              view->unfolds ? "see the tree below" : "--full shows them")};
    return differences;
}

/* The line to look at is one that the user can change. */
static const struct frame *frame_to_quote(const frame_list *frames, const struct frame *blamed)
{
    if (blamed && blamed->role == ROLE_USER)
        return blamed;
    return thread_own_frame(&(struct thread){.frames = *frames});
}

static void add_set(struct view *view, const struct report *report, const struct thread_set *set,
                    bool full)
{
    const struct thread *thread = set->threads.items[0];
    bool subject = thread == report->diagnosis.subject;
    bool crashed = subject && !report_is_snapshot(report) && report->diagnosis.cycle.count == 0;
    struct folding folding = {
        .none = full,
        .waiting = !crashed && thread_is_waiting(thread),
        .keep_handler = report_is_snapshot(report),
        .keep_folds = view->unfolds,
        .blamed = subject ? report->diagnosis.frame : NULL,
        .most_rows = set->importance == IMPORTANCE_FAILING ? MOST_ROWS : MOST_ROWS_OF_OTHERS,
    };
    struct stack_view stack = view_describe_set(&view->arena, report, set, full);
    frame_list frames = thread->frames;
    if (set->threads.count > 1) {
        frames = merge_frames(&view->arena, set, 1, 0, frames.count);
        stack.differences = list_differences(view, report, set, &frames, full);
    }
    folding.quoted = frame_to_quote(&frames, folding.blamed);
    stack.rows = stack_rows_build(&view->arena, &frames, folding);
    if (crashed)
        stack.title = "Stack, innermost first";
    if ((full || view->unfolds) && set->importance == IMPORTANCE_FAILING)
        stack.registers = &thread->registers;
    if (crashed && !full)
        stack.remarks.count = 0;
    if (stack.rows.count > 0 || stack.remarks.count > 0 || full)
        vector_append(&view->arena, &view->stacks, stack);
}

/* When a library's own thread crashes, another shows what the user's code had asked of it. */
static bool may_have_asked(const struct report *report, const struct thread_set *set)
{
    const struct thread *crashed = report->diagnosis.subject;
    vector_for_each (thread, &set->threads)
        if (*thread == report->diagnosis.client)
            return true;
    return !report->diagnosis.client && report->diagnosis.frame && !thread_own_frame(crashed) &&
           set->in_own_code;
}

static bool deserves_showing(const struct view *view, const struct report *report,
                             const struct thread_set *set)
{
    if (set->importance == IMPORTANCE_FAILING)
        return view->stacks.count < 2 * MOST_STACKS;
    if (set->threads.items[0] == report->diagnosis.rival)
        return true;
    if (report->diagnosis.subject && !report_is_snapshot(report))
        return view->stacks.count <= MOST_CALLERS && may_have_asked(report, set);
    if (report->diagnosis.cause == CAUSE_DEADLOCK && set->importance > IMPORTANCE_WAITER)
        return false;
    return view->stacks.count < (set->importance == IMPORTANCE_IDLE ? 1 : MOST_STACKS);
}

static void summarize_others(struct view *view, size_t count, size_t waiting, size_t unseen)
{
    if (unseen == count)
        view_add_fact(view, "Other threads", "%zu", count);
    else if (waiting == count)
        view_add_fact(view, "Other threads", "%zu, %sidle", count, count > 1 ? "all " : "");
    else
        view_add_fact(view, "Other threads", "%zu, of which %zu at work (--full shows them)", count,
                      count - waiting);
}

static void add_heap_call(struct view *view, const char *title, const struct heap_call *call,
                          bool full)
{
    struct folding folding = {
        .none = full, .keep_folds = view->unfolds, .most_rows = MOST_ROWS_OF_OTHERS};
    if (call->frames.count > 0)
        *vector_push(&view->arena, &view->stacks) = (struct stack_view){
            .title = title, .rows = stack_rows_build(&view->arena, &call->frames, folding)};
}

void view_add_stacks(struct view *view, const struct report *report, bool full)
{
    size_t others = 0;
    size_t waiting = 0;
    size_t unseen = 0;
    size_t tasks = 0;
    thread_sets sets = thread_sets_build(&view->arena, report, full);
    vector_for_each (set, &sets) {
        if (full || deserves_showing(view, report, set)) {
            add_set(view, report, set, full);
            continue;
        }
        if (set->threads.items[0]->task) {
            tasks += set->threads.count;
            continue;
        }
        vector_for_each (thread, &set->threads) {
            others++;
            waiting += thread_is_waiting(*thread);
            unseen += (*thread)->frames.count == 0;
        }
    }
    add_heap_call(view, "The block was freed by", &report->heap.block.freed, full);
    add_heap_call(view, "The block was allocated by", &report->heap.block.allocated, full);
    if (others > 0 && !view->unfolds)
        summarize_others(view, others, waiting, unseen);
    if (tasks > 0 && !view->unfolds)
        view_add_fact(view, "Other tasks", "%zu (--full shows them)", tasks);
}
