/* Go, from 1.20 on: as a program, or as a library inside another runtime's process. */
#include "base/memory.h"
#include "runtimes/go/failure.h"
#include "runtimes/go/frames.h"
#include "runtimes/go/goroutines.h"
#include "runtimes/go/unwind.h"
#include "runtimes/go/waits.h"
#include "runtimes/holders.h"

#include <inttypes.h>

enum { BUILD_INFO_HEADER = 32 };

static struct slice build_info(const struct target_module *module)
{
    return module->file ? elf_file_section_bytes(module_file(module->file), ".go.buildinfo")
                        : SLICE("");
}

/* After the header comes a length, and then "go1.22.1", perhaps with experiments after it. */
static struct slice go_version(const struct target_module *module)
{
    struct slice text = slice_from(build_info(module), BUILD_INFO_HEADER);
    struct slice version = slice_head(slice_from(text, 1), (uint8_t)slice_at(text, 0));
    return slice_skip(&version, "go") ? slice_before(version, " ") : SLICE("");
}

static const struct target_module *find_module(const struct target *target)
{
    vector_for_each (module, &target->modules)
        if (build_info(*module).size > 0)
            return *module;
    return NULL;
}

static void *go_detect(struct workspace *workspace)
{
    struct target *target = workspace->target;
    struct report *report = workspace->report;
    const struct target_module *module = find_module(target);
    if (!module)
        return NULL;
    report_add_runtime(report, "go", go_version(module));
    struct go_table table;
    const struct go_port *port = go_port_find(target->cpu);
    if (!port || !go_table_open(&table, target, module)) {
        report_add_note(report, "Go's frames and goroutines are missing: %s.",
                        port ? "they are read from Go 1.20 to 1.26"
                             : "they cannot be read on this processor");
        return NULL;
    }

    struct go *go = heap_new(struct go);
    *go = (struct go){workspace, target, port, table};
    const char *missing = go_layout_read(&go->layout, target, &go->table);
    go->has_layout = !missing;
    if (missing)
        report_add_note(report, "Goroutines are missing: this Go does not describe g.%s.", missing);
    return go;
}

static void forget_snapshot(struct go_snapshot *now)
{
    map_free(&now->machines);
    map_free(&now->frames);
    map_free(&now->functions);
    map_free(&now->reasons);
    arena_free(&now->arena);
    *now = (struct go_snapshot){0};
}

static void go_begin(void *state)
{
    struct go *go = state;
    forget_snapshot(&go->now);
    if (!go->has_layout)
        return;
    goroutines_read(go);
    if (!go->all_goroutines)
        report_add_note(go->workspace->report, "Goroutines are missing: the runtime is still "
                                               "starting, or its list of them is damaged.");
}

static bool go_claims(void *state, uint64_t address)
{
    return go_function_of(state, address);
}

static bool step(void *state, const struct stack *stack, struct registers *registers)
{
    return go_step(state, stack, registers);
}

static bool is_failing(void *state, const struct stack *stack)
{
    return go_is_failing(state, stack);
}

static void add_frames(void *state, struct stack *stack)
{
    go_add_frames(state, stack);
}

static bool has_go_frame(const struct thread *thread)
{
    vector_for_each (frame, &thread->frames)
        if (frame->language == LANGUAGE_GO)
            return true;
    return false;
}

static void go_describe(void *state, const struct stack *stack, struct thread *thread)
{
    struct go *go = state;
    if (thread->failing)
        go_read_failure(go, stack);
    /* Another runtime's thread that has once called Go keeps a goroutine for the next time. */
    uint64_t goroutine = goroutine_of(go, stack);
    if (!goroutine || (!thread->task && !has_go_frame(thread)))
        return;
    thread->name = arena_format(&go->workspace->report->arena, "goroutine %" PRIu64,
                                go_field(go, goroutine, id));
    /* A goroutine's stack is a piece of the heap, so the mapping around it does not bound it. */
    const struct frame *top = thread_top_frame(thread);
    if (top && top->language == LANGUAGE_GO)
        thread->stack_start = thread->stack_end = (struct number){0};
    if (thread->task)
        thread->state = goroutine_state(go, goroutine);
    go_describe_wait(go, stack, goroutine, thread);
}

static void go_list_tasks(void *state)
{
    struct go *go = state;
    goroutines_add_tasks(go);
    go_name_holders(go);
    holders_list_awaited(go->workspace->report);
}

static void go_destroy(void *state)
{
    forget_snapshot(&((struct go *)state)->now);
    free(state);
}

DEFINE_RUNTIME(go) = {
    .detect = go_detect,
    .begin = go_begin,
    .claims = go_claims,
    .step = step,
    .is_failing = is_failing,
    .add_frames = add_frames,
    .describe = go_describe,
    .list_tasks = go_list_tasks,
    .destroy = go_destroy,
};
