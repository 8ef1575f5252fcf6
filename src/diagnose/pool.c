#include "diagnose/pool.h"

#include "base/debug.h"
#include "names/dialect.h"
#include "names/packages.h"
#include "names/roles.h"

/* What ties a thread to a worker. A greater number is the better evidence. */
enum tie {
    TIE_SAME_POOL = 1,  /* it is in a call of the pool, or of the library that has it */
    TIE_SAME_CODE = 2,  /* it is also in the module whose code the worker runs */
    TIE_SAME_FRAME = 4, /* it does its share of the same loop */
    TIE_AWAITS = 8,     /* it waits for this very thread, or for its result */
};

struct worker {
    const struct thread *thread;
    const struct frame *base; /* the function that the thread was started for */
    const struct dialect *pool;
};

static const struct frame *base_of(const struct thread *thread)
{
    for (size_t i = thread->frames.count; i-- > 0;) {
        const struct frame *frame = &thread->frames.items[i];
        if (frame->role != ROLE_SYSTEM && frame->role != ROLE_STANDARD && !frame->part)
            return frame;
    }
    return NULL;
}

static bool is_in_pool(const struct frame *frame, const struct dialect *dialect)
{
    return dialect->pool && (dialect_of_module(frame->module) == dialect ||
                             name_matches_any(frame->function, dialect->pool->functions));
}

static const struct dialect *pool_of(const struct frame *base)
{
    for (const struct dialect *const *dialect = dialect_table; *dialect; dialect++)
        if (is_in_pool(base, *dialect))
            return *dialect;
    return NULL;
}

static bool is_library_thread(const struct worker *worker)
{
    vector_for_each (frame, &worker->thread->frames)
        if (frame_is_managed(frame) && frame->role == ROLE_USER)
            return false;
    return worker->base->role == ROLE_LIBRARY ||
           (worker->base->role == ROLE_USER && path_is_shared_library(worker->base->module));
}

static bool same_library(const struct frame *a, const struct frame *b)
{
    if (a->role != b->role || (a->role != ROLE_LIBRARY && a->role != ROLE_USER))
        return false;
    if (a->role == ROLE_LIBRARY && a->package && string_equals(a->package, b->package))
        return true;
    return path_is_shared_library(a->module) && string_equals(a->module, b->module);
}

static unsigned ties_of_frame(const struct worker *worker, const struct frame *frame)
{
    unsigned ties = 0;
    if (worker->pool ? is_in_pool(frame, worker->pool) : same_library(frame, worker->base))
        ties |= TIE_SAME_POOL;
    for (const struct frame *own = worker->thread->frames.items; own < worker->base; own++) {
        if (!same_library(frame, own) || (worker->pool && is_in_pool(own, worker->pool)))
            continue;
        ties |= TIE_SAME_CODE;
        if (own->function && string_equals(own->function, frame->function))
            ties |= TIE_SAME_FRAME;
    }
    return ties;
}

static bool awaits(const struct thread *thread, const struct thread *worker, enum wait_class class)
{
    return thread->waits_for.class == class && thread->waits_for.owner.id == worker->id;
}

/* The user's call that led to `inner`: in the language above, if the stack has one. */
static struct client client_at(const struct thread *thread, const struct frame *inner)
{
    struct client client = {.thread = thread};
    const struct frame *callee = NULL;
    vector_for_each (frame, &thread->frames) {
        if (frame > inner && frame_is_own(frame) && frame->function &&
            (!client.caller || frame_is_managed(frame))) {
            client.caller = frame;
            client.callee = callee;
            if (frame_is_managed(frame))
                break;
        }
        if (frame->function && (frame->role == ROLE_LIBRARY || frame->role == ROLE_USER))
            callee = frame;
    }
    return client;
}

static bool is_fellow_worker(const struct worker *worker, const struct thread *thread)
{
    const struct frame *base = base_of(thread);
    return !base || (worker->pool ? is_in_pool(base, worker->pool)
                                  : string_equals(base->module, worker->base->module));
}

static unsigned weigh(const struct worker *worker, const struct thread *thread,
                      struct client *client)
{
    if (thread == worker->thread || thread->pid || is_fellow_worker(worker, thread))
        return 0;
    unsigned ties = 0;
    const struct frame *entry = NULL;
    vector_for_each (frame, &thread->frames) {
        if (frame_is_managed(frame) && frame_is_own(frame))
            break;
        unsigned own = ties_of_frame(worker, frame);
        ties |= own;
        if (own & TIE_SAME_POOL || (own && !(ties & TIE_SAME_POOL)))
            entry = frame;
    }
    if (!entry || (worker->pool && worker->pool->pool->fork_join && !(ties & TIE_SAME_POOL)))
        return 0;
    *client = client_at(thread, entry);
    if (lock_is_join(&thread->waits_for) && thread->waits_for.owner.id == worker->thread->id)
        ties |= TIE_AWAITS;
    return client->caller ? ties : 0;
}

/* A language's own executor says whose work a thread has. */
static struct client find_by_future(const struct report *report, const struct thread *worker)
{
    vector_for_each (thread, &report->threads)
        if (thread != worker && awaits(thread, worker, WAIT_FUTURE) && thread_own_frame(thread))
            return (struct client){thread, thread_own_frame(thread), .pool = "an executor"};
    return (struct client){0};
}

struct client pool_find_client(const struct report *report, const struct thread *thread)
{
    struct worker worker = {thread, base_of(thread)};
    worker.pool = worker.base ? pool_of(worker.base) : NULL;
    if (!worker.pool && !(worker.base && is_library_thread(&worker)))
        return find_by_future(report, thread);

    struct client best = {0};
    unsigned strongest = 0, rivals = 0;
    vector_for_each (other, &report->threads) {
        struct client client;
        unsigned ties = weigh(&worker, other, &client);
        if (ties > strongest) {
            best = client;
            strongest = ties;
            rivals = 0;
        } else if (ties > 0 && ties == strongest) {
            rivals++;
        }
    }
    if (!best.thread || rivals > 0) {
        debug("advice", "no caller is named: %s in the library that failed",
              rivals ? "several threads are" : "no other thread is");
        return (struct client){0};
    }
    debug("advice", "thread %" PRId64 " is taken to have given the work, with ties %#x",
          best.thread->id, strongest);
    best.pool = worker.pool ? worker.pool->title : NULL;
    return best;
}
