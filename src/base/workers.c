#include "base/workers.h"

#include "base/vector.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

struct queue {
    void (*job)(void *context, size_t index);
    void *context;
    size_t count;
    atomic_size_t next;
};

static void *work(void *shared)
{
    struct queue *queue = shared;
    for (size_t index; (index = queue->next++) < queue->count;)
        queue->job(queue->context, index);
    return NULL;
}

void workers_run(size_t count, void (*job)(void *context, size_t index), void *context)
{
    cpu_set_t allowed;
    size_t cores =
        sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : 1;

    /* This thread works too, so the jobs get done even where no other can be started. */
    struct queue queue = {job, context, count};
    AUTO_VECTOR VECTOR(pthread_t) threads = {0};
    for (pthread_t thread;
         threads.count + 1 < MIN(cores, count) && pthread_create(&thread, NULL, work, &queue) == 0;)
        vector_append(NULL, &threads, thread);
    work(&queue);
    vector_for_each (thread, &threads)
        pthread_join(*thread, NULL);
}
