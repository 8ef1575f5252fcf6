/* Ruby behind the interface of runtimes/runtime.h. */
#include "base/memory.h"
#include "runtimes/crash.h"
#include "runtimes/ruby/interleave.h"
#include "runtimes/ruby/locks.h"
#include "runtimes/ruby/object.h"
#include "runtimes/ruby/probe.h"
#include "runtimes/ruby/yjit.h"

static void forget_stop(struct ruby_state *state)
{
    ruby_threads_free(&state->threads);
    ruby_fibers_free(&state->fibers);
    state->fibers_read = false;
    loans_free(&state->loans);
    map_free(&state->ruby.labels);
    map_free(&state->ruby.paths);
    arena_free(&state->ruby.scratch);
}

static void destroy(void *state)
{
    forget_stop(state);
    free(state);
}

static void *detect(struct workspace *workspace)
{
    struct ruby_state *state = heap_new(struct ruby_state);
    if (ruby_identify(&state->ruby, workspace))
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
    const struct ruby_fiber *fiber = ruby_fiber_at(&state->fibers, stack->task);
    if (fiber)
        vector_for_each (frame, &fiber->frames.list)
            stack_attach(stack, 0, &frame->shown);
}

/* A fiber has no name, so it goes by the outermost method that it runs, or else by its block. */
static const char *fiber_name(const struct ruby_fiber *fiber)
{
    const char *name = vector_last(&fiber->frames.list)->shown.function;
    vector_for_each (frame, &fiber->frames.list)
        if (!frame->is_core && !strchr(frame->shown.function, ' '))
            name = frame->shown.function;
    const char *method = strchr(name, '#');
    return method && !strchr(name, ' ') ? method + 1 : name;
}

/* A stripped Ruby names none of the functions below `system`. */
static bool awaits_child(const struct ruby_thread *source, const struct stack *stack)
{
    enum { DEPTH = 16 };
    const struct ruby_frame *top = source->frames.list.items;
    if (source->frames.list.count > 0 && top->is_core &&
        string_equals(top->shown.function, "system"))
        return true;
    const char *const *functions = WORDS("rb_waitpid", "rb_process_status_wait");
    return stack_find_symbol(stack, 0, DEPTH, functions) < stack->frames.count;
}

/* On a thread that is not Ruby's, this function prints a line and exits. */
static bool is_failing(void *opaque, const struct stack *stack)
{
    enum { DEPTH = 8 };
    (void)opaque;
    size_t caller = stack_find_symbol(stack, 0, DEPTH, WORDS("rb_thread_call_with_gvl"));
    return caller > 0 && caller < stack->frames.count &&
           string_equals(native_frame_symbol(&stack->frames.items[caller - 1]), "exit");
}

static void describe(void *opaque, const struct stack *stack, struct thread *thread)
{
    struct ruby_state *state = opaque;
    if (!EXCHANGE(state->fibers_read, true))
        ruby_fibers_read(&state->ruby, &state->threads, &state->fibers);
    const struct ruby_thread *source = ruby_thread_of(&state->threads, stack);
    const struct ruby_fiber *fiber = ruby_fiber_at(&state->fibers, stack->task);
    if (thread->failing && is_failing(state, stack))
        report_add_message(state->ruby.workspace->report, MESSAGE_FATAL,
                           SLICE("rb_thread_call_with_gvl() is called from non-ruby thread"));
    if (source) {
        thread->name = ruby_thread_name(&state->ruby, source) ?: thread->name;
        ruby_describe_locks(state, source, thread);
        if (!thread->waits_for.kind && awaits_child(source, stack))
            thread->waits_for = (struct lock){WAIT_CHILD, "child"};
    } else if (fiber) {
        thread->name = fiber_name(fiber);
        thread->state = "suspended";
        thread->activity = ACTIVITY_WAITING;
        thread->runs_on = ruby_thread_id(fiber->thread);
        ruby_describe_fiber_locks(state, fiber, thread);
    }
}

static void list_tasks(void *opaque)
{
    struct ruby_state *state = opaque;
    struct workspace *workspace = state->ruby.workspace;
    vector_for_each (thread, &state->threads.list)
        if (!(*thread)->system && (*thread)->frames.list.count > 0)
            workspace->add_task(workspace, (*thread)->address, NULL);
    vector_for_each (fiber, &state->fibers.list)
        workspace->add_task(workspace, (*fiber)->address, NULL);
    loans_list(&state->loans, workspace->report);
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

/* Outside a call of Ruby, a register may have a dead object from the heap just by chance. */
static void examine_crash(void *opaque, const struct crash *crash)
{
    struct ruby_state *state = opaque;
    AUTO_VECTOR kept_words words = crash_kept_words(crash);
    vector_for_each (word, &words) {
        if (word->on_heap && !crash_is_in_call_of(crash, state->ruby.module))
            continue;
        if (ruby_is_collected(&state->ruby, word->value) && crash_involves(crash, word->value)) {
            crash->report->boundary.dead_reference =
                crash_kept_pointer(crash, word, LAPSE_UNMARKED);
            return;
        }
    }
}

static bool answer_probe(void *opaque, struct probe probe, struct buffer *out)
{
    struct ruby_state *state = opaque;
    const struct ruby_thread *thread = ruby_thread_of(&state->threads, probe.stack);
    return thread && ruby_probe(&state->ruby, &thread->frames, probe, out);
}

DEFINE_RUNTIME(ruby) = {
    .detect = detect,
    .begin = begin,
    .step = step,
    .is_failing = is_failing,
    .add_frames = add_frames,
    .describe = describe,
    .probe = answer_probe,
    .list_tasks = list_tasks,
    .clearance = clearance,
    .examine_crash = examine_crash,
    .destroy = destroy,
};
