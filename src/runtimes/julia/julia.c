/*
 * Julia, from 1.10 on. Its methods are native code with CFI and DWARF, in images on disk or in the
 * JIT's objects (jit.h), so they are unwound and named like any library's functions. What this
 * adds is the rest: top-level code, tasks, and what they wait for.
 */
#include "base/memory.h"
#include "runtimes/crash.h"
#include "runtimes/holders.h"
#include "runtimes/julia/globals.h"
#include "runtimes/julia/interpreter.h"
#include "runtimes/julia/jit.h"
#include "runtimes/julia/probe.h"
#include "runtimes/julia/tasks.h"
#include "runtimes/julia/waits.h"

#include <inttypes.h>

enum { SAFEPOINT_SIZE = 3 * 4 * KIB };

static void *julia_detect(struct workspace *workspace)
{
    const struct target_module *internal =
        target_module_named(workspace->target, "libjulia-internal");
    if (!internal)
        return NULL;

    struct julia *julia = heap_new(struct julia);
    julia->workspace = workspace;
    julia->target = workspace->target;
    julia->report = workspace->report;
    julia->internal = internal;
    report_add_runtime(julia->report, "julia", slice_after(slice_of(internal->name), ".so."));

    julia->registry = jit_registry_find(julia->target);
    if (!julia->registry && target_module_named(julia->target, "libjulia-codegen"))
        report_add_note(julia->report, "Code from Julia's JIT compiler has no names here: "
                                       "libjulia-codegen is stripped, or of an unknown version.");
    const char *missing = julia_layout_read(&julia->layout, julia->target, internal);
    if (missing)
        report_add_note(julia->report,
                        "Julia's tasks, locks and top-level code are missing: %s does not describe "
                        "%s. It is stripped, or of an unknown version.",
                        internal->name, missing);
    julia->has_layout = !missing;
    return julia;
}

static void forget_snapshot(struct julia_snapshot *now)
{
    struct map *maps[] = {&now->threads_by_id, &now->threads_by_task, &now->suspended, &now->types,
                          &now->queue_waits,   &now->global_names,    &now->run_queues};
    array_for_each (map, maps)
        map_free(*map);
    arena_free(&now->arena);
    *now = (struct julia_snapshot){0};
}

static void julia_begin(void *state)
{
    struct julia *julia = state;
    forget_snapshot(&julia->now);
    if (julia->has_layout)
        julia_threads_read(julia);
}

static struct target_module *julia_find_object(void *state, uint64_t address)
{
    const struct julia *julia = state;
    return julia->registry ? jit_object_add(julia->target, julia->registry, address) : NULL;
}

static void julia_add_frames(void *state, struct stack *stack)
{
    struct julia *julia = state;
    if (julia->has_layout)
        interpreter_add_frames(julia, stack);
}

static void julia_describe(void *state, const struct stack *stack, struct thread *thread)
{
    struct julia *julia = state;
    const struct julia_thread *own = julia_thread_of(julia, stack);
    if (own)
        thread->name = arena_format(&julia->report->arena, "Julia thread %u", own->number);
    else if (task_of(julia, stack))
        thread->name = stack->task == julia->now.threads.items[0].root_task
                           ? "main task"
                           : global_name(julia, stack->task);
    julia_waits_describe(julia, stack, thread);
}

static void julia_list_tasks(void *state)
{
    struct julia *julia = state;
    if (julia->has_layout)
        tasks_list(julia);
}

/*
 * A task's outermost named function outside Base, whose files have relative paths. Failing that,
 * the place of the closure that @async or @spawn made.
 */
static const char *task_title(struct report *report, const struct thread *task)
{
    const char *place = NULL;
    for (size_t i = task->frames.count; i--;) {
        const struct frame *frame = &task->frames.items[i];
        if (frame->language != LANGUAGE_JULIA || !frame->file || !frame->function)
            continue;
        if (frame->file[0] == '/' &&
            !string_starts_with_any(frame->function, "#", "macro expansion"))
            return frame->function;
        if (!place)
            place = arena_format(&report->arena, "%s:%" PRId64, path_basename(frame->file),
                                 frame->line);
    }
    return place;
}

static void julia_finish(void *state)
{
    const struct julia *julia = state;
    vector_for_each (thread, &julia->report->threads)
        if (thread->task && !thread->name)
            thread->name = task_title(julia->report, thread);
    holders_list_awaited(julia->report);
}

static enum clearance julia_clearance(void *state, const struct target_thread *thread)
{
    const struct julia *julia = state;
    if (julia_thread_of(julia, &(struct stack){.thread = thread}))
        return CLEARANCE_FULL;
    return julia->now.threads.count > 0 ? CLEARANCE_FOREIGN : CLEARANCE_UNKNOWN;
}

/* A thread is stopped for the collector by a read of one of a few pages, once that is protected. */
static void julia_examine_crash(void *state, const struct crash *crash)
{
    const struct julia *julia = state;
    const struct fault *fault = &crash->report->fault;
    uint64_t pages =
        target_u64(julia->target, target_symbol(julia->internal, "jl_safepoint_pages"));
    if (pages && fault->access == ACCESS_READ && fault->address.value - pages < SAFEPOINT_SIZE)
        crash->report->boundary.safepoint_of = "julia";
}

static void julia_destroy(void *state)
{
    struct julia *julia = state;
    forget_snapshot(&julia->now);
    free(julia);
}

static bool answer_probe(void *state, struct probe probe, struct buffer *out)
{
    return julia_probe(state, probe, out);
}

DEFINE_RUNTIME(julia) = {
    .detect = julia_detect,
    .begin = julia_begin,
    .find_object = julia_find_object,
    .add_frames = julia_add_frames,
    .describe = julia_describe,
    .probe = answer_probe,
    .list_tasks = julia_list_tasks,
    .finish = julia_finish,
    .clearance = julia_clearance,
    .examine_crash = julia_examine_crash,
    .destroy = julia_destroy,
};
