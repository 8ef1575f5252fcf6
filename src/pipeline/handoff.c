#include "pipeline/handoff.h"

#include <pthread.h>

enum { REPORTS_BEFORE_THREAD = 32, WAITING_LIMIT = 64, WAITING_BYTE_LIMIT = 2 * MIB };

struct handoff {
    const struct scan_listener *listener;
    size_t reports;
    bool has_thread;
    pthread_t thread;

    pthread_mutex_t lock; /* over what follows */
    pthread_cond_t changed;
    VECTOR(struct report *) waiting;
    size_t waiting_bytes;
    bool scan_ended, stopped;
};

/* NULL once the scan has ended and nothing waits. */
static struct report *handoff_take(struct handoff *handoff, bool stopped)
{
    struct report *report = NULL;
    pthread_mutex_lock(&handoff->lock);
    handoff->stopped = stopped;
    while (handoff->waiting.count == 0 && !handoff->scan_ended)
        pthread_cond_wait(&handoff->changed, &handoff->lock);
    if (handoff->waiting.count > 0) {
        report = handoff->waiting.items[0];
        vector_remove(&handoff->waiting, 0, 1);
        handoff->waiting_bytes -= report->arena.total;
        pthread_cond_signal(&handoff->changed);
    }
    pthread_mutex_unlock(&handoff->lock);
    return report;
}

static void *handoff_serve(void *context)
{
    struct handoff *handoff = context;
    bool stopped = false;
    for (struct report *report; (report = handoff_take(handoff, stopped));) {
        if (stopped)
            report_free(report);
        else
            stopped = !handoff->listener->found(handoff->listener->context, report);
    }
    return NULL;
}

static bool handoff_found(void *context, struct report *report)
{
    struct handoff *handoff = context;
    if (++handoff->reports == REPORTS_BEFORE_THREAD)
        handoff->has_thread = pthread_create(&handoff->thread, NULL, handoff_serve, handoff) == 0;
    if (!handoff->has_thread)
        return handoff->listener->found(handoff->listener->context, report);

    pthread_mutex_lock(&handoff->lock);
    while (handoff->waiting.count >= WAITING_LIMIT || handoff->waiting_bytes > WAITING_BYTE_LIMIT)
        pthread_cond_wait(&handoff->changed, &handoff->lock);
    vector_append(NULL, &handoff->waiting, report);
    handoff->waiting_bytes += report->arena.total;
    bool stopped = handoff->stopped;
    pthread_cond_signal(&handoff->changed);
    pthread_mutex_unlock(&handoff->lock);
    return !stopped;
}

static void handoff_warn(void *context, const char *message)
{
    const struct scan_listener *listener = ((struct handoff *)context)->listener;
    listener->warn(listener->context, message);
}

void scan_log_with_handoff(struct stream *text, const struct scan_listener *listener)
{
    struct handoff handoff = {listener, .lock = PTHREAD_MUTEX_INITIALIZER,
                              .changed = PTHREAD_COND_INITIALIZER};
    scan_log(text, &(struct scan_listener){handoff_found, handoff_warn, &handoff});
    if (!handoff.has_thread)
        return;
    pthread_mutex_lock(&handoff.lock);
    handoff.scan_ended = true;
    pthread_cond_signal(&handoff.changed);
    pthread_mutex_unlock(&handoff.lock);
    pthread_join(handoff.thread, NULL);
    vector_free(&handoff.waiting);
}
