#include "runtimes/cpython/tasks.h"

struct cpython_task *cpython_task_add(struct cpython *python, struct cpython_tasks *tasks,
                                      uint64_t object)
{
    struct cpython_task *task = arena_new(&python->scratch, struct cpython_task);
    task->object = object;
    task->id = (int64_t)object;
    vector_append(&python->scratch, &tasks->list, task);
    map_insert(&tasks->by_object, object, NULL)->pointer = task;
    return task;
}

struct cpython_task *cpython_task_of(const struct cpython_tasks *tasks, uint64_t object)
{
    const struct map_entry *entry = map_find(&tasks->by_object, object);
    return entry ? entry->pointer : NULL;
}

int64_t cpython_loop_thread(const struct cpython_tasks *tasks, uint64_t loop)
{
    const struct map_entry *entry = map_find(&tasks->loop_threads, loop);
    return entry ? (int64_t)entry->index : 0;
}

void cpython_tasks_free(struct cpython_tasks *tasks)
{
    map_free(&tasks->by_object);
    map_free(&tasks->loop_threads);
    *tasks = (struct cpython_tasks){0};
}
