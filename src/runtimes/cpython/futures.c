#include "runtimes/cpython/futures.h"

#include "runtimes/cpython/containers.h"
#include "runtimes/cpython/names.h"
#include "runtimes/cpython/object.h"

#define EXECUTOR_FILE "concurrent/futures/thread.py"

struct executor {
    uint64_t object; /* None, if the program has dropped it */
    uint64_t queue;
    int64_t workers, queued;
    VECTOR(int64_t) busy_workers;
};

struct job {
    struct executor *executor;
    int64_t worker; /* 0 while it is queued */
};

static void add_job(struct cpython_state *state, uint64_t work_item, struct job job)
{
    struct cpython *python = &state->python;
    uint64_t future = cpython_attribute(python, work_item, "future");
    if (!future)
        return;
    struct job *copy = arena_new(&python->scratch, struct job);
    *copy = job;
    map_insert(&state->jobs, future, NULL)->pointer = copy;
    job.executor->queued += !job.worker;
}

static struct executor *executor_of(struct cpython_state *state, struct map *executors,
                                    const struct cpython_frame *worker)
{
    struct cpython *python = &state->python;
    uint64_t queue = cpython_local(python, worker, "work_queue");
    struct map_entry *entry = map_insert(executors, queue, NULL);
    if (entry->pointer)
        return entry->pointer;

    struct executor *executor = entry->pointer = arena_new(&python->scratch, struct executor);
    executor->object = cpython_body(python, cpython_self(python, worker), 0); /* a weak reference */
    executor->queue = queue;
    AUTO_VECTOR address_list work_items = cpython_queued(python, queue);
    vector_for_each (work_item, &work_items)
        add_job(state, *work_item, (struct job){executor});
    return executor;
}

static void add_worker(struct cpython_state *state, struct map *executors,
                       struct cpython_waiter thread)
{
    struct cpython *python = &state->python;
    vector_for_each (frame, thread.frames) {
        if (!cpython_frame_is(frame, EXECUTOR_FILE, "_worker"))
            continue;
        struct executor *executor = executor_of(state, executors, frame);
        executor->workers++;
        if (frame > thread.frames->items && cpython_frame_is(frame - 1, EXECUTOR_FILE, "run")) {
            vector_append(&python->scratch, &executor->busy_workers, thread.id);
            add_job(state, cpython_self(python, frame - 1), (struct job){executor, thread.id});
        }
    }
}

static const struct job *job_of(struct cpython_state *state, uint64_t future)
{
    AUTO_MAP struct map executors = {0};
    if (!EXCHANGE(state->jobs_read, true))
        map_for_each (thread, &state->threads.frames)
            add_worker(state, &executors,
                       (struct cpython_waiter){(int64_t)thread->number, thread->pointer});
    const struct map_entry *entry = map_find(&state->jobs, future);
    return entry ? entry->pointer : NULL;
}

static struct lock executor_wait(struct cpython_state *state, struct cpython_waiter waiter,
                                 size_t caller, const struct executor *executor)
{
    struct cpython *python = &state->python;
    struct lock lock = lock_new(&python->workspace->report->arena, WAIT_EXECUTOR,
                                "ThreadPoolExecutor", executor->queue);
    uint64_t most = 0;
    bool negative;
    if (cpython_integer(python, cpython_attribute(python, executor->object, "_max_workers"), &most,
                        &negative))
        lock.name = cpython_name_object(python, waiter.frames, caller, executor->object);
    lock.places = MAX((int64_t)most, executor->workers);
    lock.queued = executor->queued;
    if (loans_begin(&state->loans, &lock))
        vector_for_each (worker, &executor->busy_workers)
            loans_add(&state->loans, &lock, *worker, BASIS_READ);
    return lock;
}

/* Once run_coroutine_threadsafe has made its task, the future has a callback that captures it. */
static const struct cpython_task *find_chained_task(struct cpython_state *state, uint64_t future)
{
    struct cpython *python = &state->python;
    cpython_read_tasks(state);
    AUTO_VECTOR address_list callbacks =
        cpython_members(python, cpython_attribute(python, future, "_done_callbacks"));
    vector_for_each (callback, &callbacks) {
        AUTO_VECTOR address_list captured = cpython_captured(python, *callback);
        vector_for_each (value, &captured)
            if (cpython_task_of(&state->tasks, *value) &&
                string_equals(cpython_function_name(python, *callback), "_call_check_cancel"))
                return cpython_task_of(&state->tasks, *value);
    }
    return NULL;
}

/* Until then, a callback that captures the future is among those that the loop has yet to run. */
static bool is_scheduled_on(struct cpython *python, uint64_t loop, uint64_t future)
{
    AUTO_VECTOR address_list handles =
        cpython_members(python, cpython_attribute(python, loop, "_ready"));
    vector_for_each (handle, &handles) {
        uint64_t callback = cpython_attribute(python, *handle, "_callback");
        AUTO_VECTOR address_list captured = cpython_captured(python, callback);
        vector_for_each (value, &captured)
            if (*value == future)
                return true;
    }
    return false;
}

void cpython_explain_future(struct cpython_state *state, struct cpython_waiter waiter,
                            size_t caller, uint64_t future, struct lock *lock)
{
    const struct job *job = job_of(state, future);
    if (job && !job->worker) {
        *lock = executor_wait(state, waiter, caller, job->executor);
        return;
    }
    const struct cpython_task *task = job ? NULL : find_chained_task(state, future);
    if (job || task) {
        lock->owner.id = job ? job->worker : task->id;
        return;
    }
    map_for_each (loop, &state->tasks.loop_threads) {
        if (is_scheduled_on(&state->python, loop->number, future)) {
            lock->class = WAIT_TURN;
            lock->owner.id = (int64_t)loop->index;
        }
    }
}

void cpython_explain_futures(struct cpython_state *state, struct cpython_waiter waiter,
                             size_t caller, uint64_t futures, struct lock *lock)
{
    struct cpython *python = &state->python;
    AUTO_VECTOR address_list members = cpython_members(python, futures);
    const struct executor *executor = NULL;
    vector_for_each (future, &members) {
        const char *stage = cpython_name(python, cpython_attribute(python, *future, "_state"));
        if (string_equals(stage, "FINISHED"))
            continue;
        const struct job *job = job_of(state, *future);
        if (!job || job->worker || (executor && executor != job->executor))
            return;
        executor = job->executor;
    }
    if (executor)
        *lock = executor_wait(state, waiter, caller, executor);
}
