/* asyncio's tasks: where they are listed, the coroutines of each, and which task awaits which. */
#include "runtimes/cpython/containers.h"
#include "runtimes/cpython/object.h"
#include "runtimes/cpython/tasks.h"
#include "runtimes/cpython/with_blocks.h"
#include "runtimes/ring.h"

#include <inttypes.h>

enum { MOST_TASKS = 1 << 21, MOST_COROUTINES = 1024, MOST_CHILDREN = 1024 };

struct reader {
    struct cpython *python;
    struct cpython_tasks *tasks;
    struct map running; /* from the address of a frame that is on a thread, to that thread's id */
};

static bool is_task(struct cpython *python, uint64_t object)
{
    return cpython_derives_from(python, object, "_asyncio.Task");
}

/* What `await` makes of an asynchronous generator, or __await__ of a coroutine, points to it. */
static uint64_t unwrap(struct cpython *python, uint64_t object)
{
    const char *type = cpython_type_of(python, object)->name;
    bool wrapper =
        string_is_any(type, "async_generator_asend", "async_generator_athrow", "coroutine_wrapper");
    return wrapper ? cpython_body(python, object, 0) : object;
}

/* What a coroutine awaits is the top of its stack, or from 3.15 just below that. */
static bool step_inwards(struct cpython *python, struct cpython_frame *frame)
{
    uint64_t depth = cpython_stack_depth(python, frame), below = python->minor >= 15 ? 2 : 1;
    return depth >= below &&
           cpython_read_coroutine(
               python, unwrap(python, cpython_stack_item(python, frame, depth - below)), frame);
}

static void read_frames(struct cpython *python, struct cpython_frame frame, cpython_frames *frames)
{
    do
        *vector_insert(&python->scratch, frames, 0) = frame;
    while (frames->count < MOST_COROUTINES && step_inwards(python, &frame));
}

/* From 3.12 a task that was given no name has only its number. */
static const char *read_name(struct cpython *python, uint64_t name)
{
    struct arena *arena = &python->workspace->report->arena;
    uint64_t number;
    bool negative;
    if (cpython_integer(python, name, &number, &negative))
        return arena_format(arena, "Task-%" PRIu64, number);
    return arena_string(arena, cpython_name(python, name));
}

/*
 * Reads a task's own coroutine, and returns the address from which its offsets count: patch
 * releases have added a word to the future that a task begins with. Returns 0 for a task that has
 * ended, or whose coroutine is native code.
 */
static uint64_t read_outermost(struct cpython *python, uint64_t task, struct cpython_frame *frame)
{
    uint64_t bases[] = {task, task - CPYTHON_WORD, task + CPYTHON_WORD};
    array_for_each (base, bases)
        if (cpython_read_coroutine(python, cpython_word(python, *base + python->at.task_coroutine),
                                   frame))
            return *base;
    return 0;
}

static void add_task(struct reader *reader, uint64_t object)
{
    struct cpython *python = reader->python;
    const struct cpython_offsets *at = &python->at;
    struct cpython_frame outermost;
    uint64_t base = is_task(python, object) ? read_outermost(python, object, &outermost) : 0;
    if (!base || cpython_task_of(reader->tasks, object))
        return;

    struct cpython_task *task = cpython_task_add(python, reader->tasks, object);
    task->name = read_name(python, cpython_word(python, base + at->task_name));
    task->loop = cpython_body(python, object, 0);
    const struct map_entry *thread = map_find(&reader->running, outermost.address);
    if (thread) {
        task->running = true;
        task->id = (int64_t)thread->index;
        map_insert(&reader->tasks->loop_threads, task->loop, NULL)->index = thread->index;
        return;
    }
    task->awaited = cpython_word(python, base + at->task_awaited);
    read_frames(python, outermost, &task->frames);
}

static int compare_addresses(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

/*
 * Until 3.13 the tasks are in a WeakSet, which 3.12 renamed. In its order, each task would be on
 * other pages than the one before.
 */
static bool add_weak_set(struct reader *reader, uint64_t module)
{
    struct cpython *python = reader->python;
    uint64_t weak_set =
        cpython_global(python, module, python->minor >= 12 ? "_scheduled_tasks" : "_all_tasks");
    uint64_t set = cpython_attribute(python, weak_set, "data");
    AUTO_VECTOR address_list references = cpython_members(python, set);
    vector_sort(&references, compare_addresses);
    vector_for_each (reference, &references)
        add_task(reader, cpython_body(python, *reference, 0));
    return set || !cpython_global(python, module, "_register_task");
}

/* From 3.14 each thread's state heads a list of them, in a place that patch releases move. */
static void add_thread_list(struct reader *reader, uint64_t state)
{
    enum { STATE_SIZE = 2 * KIB };
    struct cpython *python = reader->python;
    for (uint64_t head = state; head < state + STATE_SIZE; head += CPYTHON_WORD) {
        uint64_t node = ring_next(python->target, head, 0);
        if (!node || !is_task(python, node - python->at.task_node))
            continue;
        for (size_t i = 0; node && node != head && i < MOST_TASKS; i++) {
            add_task(reader, node - python->at.task_node);
            node = ring_next(python->target, node, 0);
        }
        return;
    }
}

static void note_running_frames(struct reader *reader, const struct cpython_threads *threads)
{
    map_for_each (entry, &threads->frames) {
        const cpython_frames *frames = entry->pointer;
        vector_for_each (frame, frames) {
            map_insert(&reader->running, frame->address, NULL)->index = entry->number;
            if (cpython_frame_is(frame, "asyncio/base_events.py", "run_forever"))
                map_insert(&reader->tasks->loop_threads, cpython_self(reader->python, frame), NULL)
                    ->index = entry->number;
        }
    }
}

/* Each child must end. Of those that have not, one that is held up says the most. */
static struct cpython_task *choose_child(struct reader *reader, uint64_t container)
{
    AUTO_VECTOR address_list children = cpython_members(reader->python, container);
    struct cpython_task *first = NULL;
    size_t pending = 0;
    vector_for_each (object, &children) {
        struct cpython_task *child = cpython_task_of(reader->tasks, *object);
        if (!child)
            continue;
        if (child->running || cpython_frame_is(child->frames.items, "asyncio/locks.py", "acquire"))
            return child;
        first = first ?: child;
        if (++pending == MOST_CHILDREN)
            break;
    }
    return first;
}

static struct cpython_task *find_joined(struct reader *reader, const struct cpython_task *task)
{
    struct cpython *python = reader->python;
    const struct cpython_frame *frame = task->frames.items;
    if (cpython_is(python, task->awaited, "_GatheringFuture"))
        return choose_child(reader, cpython_attribute(python, task->awaited, "_children"));
    if (cpython_frame_is(frame, "asyncio/taskgroups.py", NULL))
        return choose_child(reader,
                            cpython_attribute(python, cpython_self(python, frame), "_tasks"));
    if (cpython_frame_is(frame, "asyncio/tasks.py", "wait_for"))
        return cpython_task_of(reader->tasks, cpython_local(python, frame, "fut"));
    return cpython_task_of(reader->tasks, task->awaited);
}

static bool has_timeout(struct cpython *python, const struct cpython_frame *frame)
{
    if (cpython_frame_is(frame, "asyncio/tasks.py", NULL)) {
        uint64_t timeout = cpython_local(python, frame, "timeout");
        return timeout && !cpython_is_none(python, timeout);
    }
    AUTO_VECTOR address_list managers = {0};
    cpython_add_entered(python, frame, &managers);
    vector_for_each (manager, &managers)
        if (cpython_is(python, *manager, "Timeout") &&
            !cpython_is_none(python, cpython_attribute(python, *manager, "_when")))
            return true;
    return false;
}

/* To cancel a task is to cancel the one that it awaits. */
static void spread_timeout(struct cpython *python, struct cpython_task *task)
{
    bool timed = false;
    vector_for_each (frame, &task->frames)
        timed = timed || has_timeout(python, frame);
    for (; timed && task && !task->timed; task = task->joined)
        task->timed = true;
}

static void link_tasks(struct reader *reader)
{
    vector_for_each (item, &reader->tasks->list) {
        struct cpython_task *task = *item;
        task->runs_on = cpython_loop_thread(reader->tasks, task->loop);
        if (task->awaited)
            task->joined = find_joined(reader, task);
    }
    vector_for_each (task, &reader->tasks->list)
        spread_timeout(reader->python, *task);
}

void cpython_add_asyncio_tasks(struct cpython *python, const struct cpython_threads *threads,
                               struct cpython_tasks *tasks)
{
    struct reader reader = {python, tasks};
    vector_for_each (interpreter, &threads->interpreters) {
        uint64_t module = cpython_module(python, *interpreter, "asyncio.tasks");
        if (module && reader.running.count == 0)
            note_running_frames(&reader, threads);
        if (module && !add_weak_set(&reader, module))
            report_add_note(python->workspace->report,
                            "asyncio's tasks are missing: it lists them in an unknown way.");
    }
    if (python->at.task_node && reader.running.count > 0)
        vector_for_each (state, &threads->states)
            add_thread_list(&reader, *state);
    link_tasks(&reader);
    map_free(&reader.running);
}
