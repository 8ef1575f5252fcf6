/* CPython behind the interface of runtimes/runtime.h. */
#include "base/memory.h"
#include "runtimes/cpython/crash.h"
#include "runtimes/cpython/interleave.h"
#include "runtimes/cpython/locks.h"

struct cpython_state {
    struct cpython python;
    struct cpython_threads threads;
};

static void forget_stop(struct cpython_state *state)
{
    cpython_threads_free(&state->threads);
    map_free(&state->python.strings);
    map_free(&state->python.types);
    map_free(&state->python.codes);
    map_free(&state->python.lock_names);
    arena_free(&state->python.scratch);
}

static void destroy(void *state)
{
    forget_stop(state);
    free(state);
}

static void *detect(struct inspection *inspection)
{
    struct cpython_state *state = heap_new(struct cpython_state);
    if (cpython_identify(&state->python, inspection))
        return state;
    destroy(state);
    return NULL;
}

static enum clearance clearance(void *opaque, const struct target_thread *thread)
{
    struct cpython_state *state = opaque;
    return cpython_clearance(&state->python, &state->threads, thread);
}

static void examine_crash(void *opaque, const struct crash *crash)
{
    struct cpython_state *state = opaque;
    cpython_examine_crash(&state->python, cpython_frames_of(&state->threads, crash->stack->thread),
                          crash);
}

static void begin(void *opaque)
{
    struct cpython_state *state = opaque;
    forget_stop(state);
    cpython_threads_read(&state->python, &state->threads);
}

static void add_frames(void *opaque, struct stack *stack)
{
    struct cpython_state *state = opaque;
    if (stack->thread)
        cpython_interleave(&state->python, cpython_frames_of(&state->threads, stack->thread),
                           stack);
}

static void describe(void *opaque, const struct stack *stack, struct thread *thread)
{
    struct cpython_state *state = opaque;
    struct cpython *python = &state->python;
    if (!stack->thread)
        return;
    uint64_t object =
        cpython_thread_object(python, cpython_frames_of(&state->threads, stack->thread));
    thread->name = cpython_thread_name(python, object) ?: thread->name;
    cpython_describe_locks(python, &state->threads, stack, thread);
}

DEFINE_RUNTIME(cpython) = {
    .detect = detect,
    .clearance = clearance,
    .examine_crash = examine_crash,
    .begin = begin,
    .add_frames = add_frames,
    .describe = describe,
    .destroy = destroy,
};
