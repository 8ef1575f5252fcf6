/* Node.js, and the V8 inside it. Each worker's JavaScript is on a thread of its own. */
#include "base/memory.h"
#include "runtimes/node/frames.h"
#include "runtimes/node/handles.h"
#include "runtimes/node/heap.h"

enum { VERSION_LIMIT = 32 };

/* `process.versions` is a struct of std::string, which begins with Node's own version. */
static struct slice node_version(struct v8 *v8)
{
    uint64_t versions = target_symbol(v8->module, "_ZN4node11per_process8metadataE");
    struct slice version = slice_of(
        target_string(v8->target, target_u64(v8->target, versions), VERSION_LIMIT, &v8->now.arena));
    return versions && char_is_digit(slice_at(version, 0)) ? version : SLICE("");
}

static void node_begin(void *state)
{
    struct v8_snapshot *now = &((struct v8 *)state)->now;
    map_free(&now->functions);
    map_free(&now->scripts);
    map_free(&now->code);
    arena_free(&now->arena);
}

static void node_destroy(void *state)
{
    node_begin(state);
    free(state);
}

static void *node_detect(struct workspace *workspace)
{
    const struct target_module *module = v8_find_module(workspace->target);
    if (!module)
        return NULL;

    struct v8 *v8 = heap_new(struct v8);
    *v8 = (struct v8){workspace, workspace->target, module};
    report_add_runtime(v8->workspace->report, "node", node_version(v8));
    struct error error;
    if (v8_layout_read(&v8->layout, v8->target, module, &error))
        return v8;
    report_add_note(v8->workspace->report, "JavaScript frames are missing: %s.", error.message);
    node_destroy(v8);
    return NULL;
}

static bool node_step(void *state, const struct stack *stack, struct registers *registers)
{
    return v8_step(state, stack, registers);
}

static bool node_recover(void *state, const struct stack *stack, struct registers *registers)
{
    return v8_recover(state, stack, registers);
}

static void node_add_frames(void *state, struct stack *stack)
{
    v8_add_frames(state, stack);
}

static void node_describe(void *state, const struct stack *stack, struct thread *thread)
{
    if (thread->failing)
        v8_read_exhaustion(state, stack);
}

static void node_examine_crash(void *state, const struct crash *crash)
{
    v8_find_stale_handle(state, crash);
}

DEFINE_RUNTIME(node) = {
    .detect = node_detect,
    .begin = node_begin,
    .step = node_step,
    .recover = node_recover,
    .add_frames = node_add_frames,
    .describe = node_describe,
    .examine_crash = node_examine_crash,
    .destroy = node_destroy,
};
