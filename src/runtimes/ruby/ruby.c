/* Ruby behind the interface of runtimes/runtime.h. */
#include "base/memory.h"
#include "runtimes/ruby/interleave.h"
#include "runtimes/ruby/locks.h"
#include "runtimes/ruby/yjit.h"

struct ruby_state {
    struct ruby ruby;
    struct ruby_threads threads;
};

static void forget_stop(struct ruby_state *state)
{
    ruby_threads_free(&state->threads);
    map_free(&state->ruby.labels);
    map_free(&state->ruby.paths);
    arena_free(&state->ruby.scratch);
}

static void destroy(void *state)
{
    forget_stop(state);
    free(state);
}

static void *detect(struct inspection *inspection)
{
    struct ruby_state *state = heap_new(struct ruby_state);
    if (ruby_identify(&state->ruby, inspection))
        return state;
    destroy(state);
    return NULL;
}

static void begin(void *opaque)
{
    struct ruby_state *state = opaque;
    forget_stop(state);
    ruby_threads_read(&state->ruby, &state->threads);
}

static bool step(void *opaque, const struct stack *stack, struct registers *registers)
{
    struct ruby_state *state = opaque;
    const struct ruby_thread *thread = ruby_thread_of(&state->threads, stack);
    return thread && ruby_step_yjit(&state->ruby, thread, registers);
}

static void add_frames(void *opaque, struct stack *stack)
{
    struct ruby_state *state = opaque;
    const struct ruby_thread *thread = ruby_thread_of(&state->threads, stack);
    if (thread)
        ruby_interleave(&state->ruby, thread, stack);
}

static void describe(void *opaque, const struct stack *stack, struct thread *thread)
{
    struct ruby_state *state = opaque;
    const struct ruby_thread *source = ruby_thread_of(&state->threads, stack);
    if (!source)
        return;
    thread->name = ruby_thread_name(&state->ruby, source) ?: thread->name;
    ruby_describe_locks(&state->ruby, &state->threads, source, thread);
}

static void list_tasks(void *opaque)
{
    struct ruby_state *state = opaque;
    struct inspection *inspection = state->ruby.inspection;
    vector_for_each (thread, &state->threads.list)
        if (!(*thread)->system && (*thread)->frames.list.count > 0)
            inspection->add_task(inspection, (*thread)->address, NULL);
}

static enum clearance clearance(void *opaque, const struct target_thread *thread)
{
    struct ruby_state *state = opaque;
    const struct ruby_thread *own =
        ruby_thread_of(&state->threads, &(struct stack){.thread = thread});
    if (own)
        return own->vm_lock_holder == own ? CLEARANCE_FULL : CLEARANCE_UNLOCKED;
    return state->threads.list.count > 0 ? CLEARANCE_FOREIGN : CLEARANCE_UNKNOWN;
}

DEFINE_RUNTIME(ruby) = {
    .detect = detect,
    .begin = begin,
    .step = step,
    .add_frames = add_frames,
    .describe = describe,
    .list_tasks = list_tasks,
    .clearance = clearance,
    .destroy = destroy,
};
