#include "runtimes/julia/tasks.h"

#include "runtimes/julia/value.h"
#include "target/libc.h"

enum {
    THREAD_LIMIT = 1 << 15,
    TASK_LIMIT = 20000,
    TASK_ARRAY_LIMIT = 1 << 22,
    COLLECTOR_UNSAFE = 0,
};

static void add_thread(struct julia *julia, uint64_t state, unsigned number)
{
    const typeof(julia->layout.thread) *layout = &julia->layout.thread;
    struct julia_thread thread = {
        .number = number,
        .native =
            target_thread_by_pointer(julia->target, julia_member(julia, state, layout->system_id)),
        .current_task = julia_member(julia, state, layout->current_task),
        .root_task = julia_member(julia, state, layout->root_task),
        .tasks = julia_member(julia, state, layout->tasks),
        .task_count = julia_member(julia, state, layout->task_count),
        .outside_safepoint =
            julia_member(julia, state, layout->collector_state) == COLLECTOR_UNSAFE,
    };
    if (!thread.native || !value_is(julia, thread.current_task, "Task"))
        return;
    size_t index = julia->now.threads.count;
    map_insert(&julia->now.threads_by_id, (uint64_t)thread.native->id, NULL)->index = index;
    map_insert(&julia->now.threads_by_task, thread.current_task, NULL)->index = index;
    vector_append(&julia->now.arena, &julia->now.threads, thread);
}

void julia_threads_read(struct julia *julia)
{
    uint64_t states = target_u64(julia->target, julia->layout.thread_states);
    uint32_t count = target_u32(julia->target, julia->layout.thread_count);
    julia->now.collecting = target_u32(julia->target, julia->layout.collecting);
    for (unsigned i = 0; i < MIN(count, THREAD_LIMIT); i++) {
        uint64_t state = julia_word(julia, states, i);
        if (state)
            add_thread(julia, state, i + 1);
    }
    if (count && julia->now.threads.count == 0)
        report_add_note(julia->report, "Julia's tasks and locks are missing: it is still starting, "
                                       "or its list of threads is damaged.");
}

static const struct julia_thread *find_thread(const struct julia *julia, const struct map *threads,
                                              uint64_t key)
{
    const struct map_entry *entry = map_find(threads, key);
    return entry ? &julia->now.threads.items[entry->index] : NULL;
}

const struct julia_thread *julia_thread_of(const struct julia *julia, const struct stack *stack)
{
    if (!stack->thread)
        return NULL;
    return find_thread(julia, &julia->now.threads_by_id, (uint64_t)stack->thread->id);
}

uint64_t task_of(const struct julia *julia, const struct stack *stack)
{
    const struct julia_thread *thread = julia_thread_of(julia, stack);
    if (thread)
        return thread->current_task;
    return map_find(&julia->now.suspended, stack->task) ? stack->task : 0;
}

int64_t task_id(const struct julia *julia, uint64_t task)
{
    const struct julia_thread *thread = find_thread(julia, &julia->now.threads_by_task, task);
    return thread ? thread->native->id : (int64_t)task;
}

bool task_has_ended(const struct julia *julia, uint64_t task)
{
    return julia_member(julia, task, julia->layout.task.state) != 0;
}

static bool read_context(const struct julia *julia, const struct julia_thread *thread,
                         uint64_t task, struct registers *registers)
{
    /* A task holds its jmp_buf, or from Julia 1.11 a pointer to one on its stack. */
    uint64_t address = task + julia->layout.task.context.offset;
    if (julia->layout.task.context.size <= target_libc_abi(julia->target)->jump_buffer.pc_offset)
        address = julia_word(julia, address, 0);
    return target_read_jump_buffer(julia->target, thread->native, address, registers) &&
           target_module_at(julia->target, registers_pc(registers)) == julia->internal;
}

/* The tag of a Task is a small number that garbage may have too; saved registers are the proof. */
static void list_task(struct julia *julia, const struct julia_thread *thread, uint64_t task)
{
    if (!value_is(julia, task, "Task") || task_has_ended(julia, task) ||
        map_find(&julia->now.threads_by_task, task) || map_find(&julia->now.suspended, task))
        return;
    struct registers registers;
    if (!read_context(julia, thread, task, &registers)) {
        report_add_note(julia->report,
                        "Some of Julia's suspended tasks may be missing: their saved "
                        "registers cannot be read.");
        return;
    }
    map_insert(&julia->now.suspended, task, NULL);
    if (julia->now.suspended.count <= TASK_LIMIT)
        julia->workspace->add_task(julia->workspace, task, &registers);
}

void tasks_list(struct julia *julia)
{
    if (target_u32(julia->target, julia->layout.always_copy_stacks)) {
        report_add_note(julia->report, "Julia's suspended tasks are missing: with "
                                       "JULIA_COPY_STACKS, it keeps no list of them.");
        return;
    }
    vector_for_each (thread, &julia->now.threads) {
        list_task(julia, thread, thread->root_task);
        for (uint64_t i = 0; i < MIN(thread->task_count, TASK_ARRAY_LIMIT); i++)
            list_task(julia, thread, julia_word(julia, thread->tasks, i));
    }
    if (julia->now.suspended.count > TASK_LIMIT)
        report_add_note(julia->report, "Only %d of Julia's %zu suspended tasks are shown.",
                        TASK_LIMIT, julia->now.suspended.count);
}
