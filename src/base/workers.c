#include "base/workers.h"

#include "base/vector.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

struct job_list {
    void (*job)(void *context, size_t index);
    void *context;
    size_t count;
    atomic_size_t next;
};

static void *work(void *shared)
{
    struct job_list *jobs = shared;
    for (size_t index; (index = jobs->next++) < jobs->count;)
        jobs->job(jobs->context, index);
    return NULL;
}

void workers_run(size_t count, void (*job)(void *context, size_t index), void *context)
{
    cpu_set_t allowed;
    size_t cores =
        sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : 1;

    /* This thread works too, so the jobs get done even where no other can be started. */
    struct job_list jobs = {job, context, count};
    AUTO_VECTOR VECTOR(pthread_t) threads = {0};
    pthread_t thread;
    while (threads.count + 1 < MIN(cores, count) && pthread_create(&thread, NULL, work, &jobs) == 0)
        vector_append(NULL, &threads, thread);
    work(&jobs);
    vector_for_each (started, &threads)
        pthread_join(*started, NULL);
}
