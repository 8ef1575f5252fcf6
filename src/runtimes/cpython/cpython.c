/* CPython behind the interface of runtimes/runtime.h. */
#include "base/memory.h"
#include "runtimes/cpython/crash.h"
#include "runtimes/cpython/interleave.h"
#include "runtimes/cpython/locks.h"
#include "runtimes/cpython/probe.h"
#include "runtimes/cpython/waits.h"

static void forget_stop(struct cpython_state *state)
{
    cpython_threads_free(&state->threads);
    cpython_tasks_free(&state->tasks);
    loans_free(&state->loans);
    state->tasks_read = state->claims_read = state->jobs_read = false;
    map_free(&state->claims);
    map_free(&state->jobs);
    map_free(&state->python.names_by_place);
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

static void *detect(struct workspace *workspace)
{
    struct cpython_state *state = heap_new(struct cpython_state);
    if (cpython_identify(&state->python, workspace))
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
    cpython_examine_crash(&state->python, &state->threads, crash);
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
    const struct cpython_task *task = cpython_task_of(&state->tasks, stack->task);
    if (stack->thread)
        cpython_interleave(&state->python, cpython_frames_of(&state->threads, stack->thread),
                           stack);
    else if (task)
        cpython_interleave(&state->python, &task->frames, stack);
}

static void describe_thread(struct cpython_state *state, const struct stack *stack,
                            struct thread *thread)
{
    struct cpython *python = &state->python;
    uint64_t object =
        cpython_thread_object(python, cpython_frames_of(&state->threads, stack->thread));
    thread->name = cpython_thread_name(python, object) ?: thread->name;
    thread->daemon |= cpython_thread_is_daemon(python, object);
    cpython_describe_locks(state, stack, thread);
    if (thread->id == python->target->pid)
        cpython_name_finalization(python, &thread->frames);
}

static void describe_task(struct cpython_state *state, const struct cpython_task *task,
                          struct thread *thread)
{
    bool ready = !task->awaited && !task->is_greenlet;
    thread->name = task->name;
    thread->runs_on = task->runs_on;
    thread->state = ready ? "ready" : "suspended";
    thread->activity = ready ? ACTIVITY_UNKNOWN : ACTIVITY_WAITING;
    thread->waits_for = cpython_task_wait(state, task);
}

static void describe(void *opaque, const struct stack *stack, struct thread *thread)
{
    struct cpython_state *state = opaque;
    const struct cpython_task *task = cpython_task_of(&state->tasks, stack->task);
    if (stack->thread)
        describe_thread(state, stack, thread);
    else if (task)
        describe_task(state, task, thread);
}

static void list_tasks(void *opaque)
{
    struct cpython_state *state = opaque;
    struct workspace *workspace = state->python.workspace;
    cpython_read_tasks(state);
    vector_for_each (task, &state->tasks.list)
        if (!(*task)->running)
            workspace->add_task(workspace, (*task)->object, NULL);
    loans_list(&state->loans, workspace->report);
    holders_list_awaited(workspace->report);
}

static bool answer_probe(void *opaque, struct probe probe, struct buffer *out)
{
    struct cpython_state *state = opaque;
    const struct target_thread *thread = probe.stack->thread;
    return thread &&
           cpython_probe(&state->python, cpython_frames_of(&state->threads, thread), probe, out);
}

DEFINE_RUNTIME(cpython) = {
    .detect = detect,
    .clearance = clearance,
    .examine_crash = examine_crash,
    .begin = begin,
    .add_frames = add_frames,
    .describe = describe,
    .probe = answer_probe,
    .list_tasks = list_tasks,
    .destroy = destroy,
};
