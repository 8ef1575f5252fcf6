#include "runtimes/futex/owners.h"

#include "base/debug.h"

#include <inttypes.h>

void owners_settle_inferred(waiter_list *waiters, bool allocating)
{
    vector_for_each (holder, waiters) {
        if (!holder->owner_inferred)
            continue;
        if (allocating && !holder->aborted) {
            debug("owner", "%s gets no owner after all: a running thread is in the allocator too",
                  holder->lock.id);
            holder->lock.owner.id = 0;
        }
        vector_for_each (other, waiters) {
            if (!other->owner_inferred && other->address == holder->address) {
                other->lock.owner = holder->lock.owner;
                other->lock.basis = BASIS_INFERRED;
            }
        }
    }
}

/* Any thread may be a reader: also one that wants to write, or that joins the one which does. */
static void appoint_readers(const struct waiter *waiter, struct report *report)
{
    int64_t candidates = 0;
    vector_for_each (thread, &report->threads)
        candidates += !thread->task;
    bool settled = candidates == waiter->lock.readers;
    debug("owner", "rwlock %s has %" PRId64 " readers among %" PRId64 " waiting threads: %s",
          waiter->lock.id, waiter->lock.readers, candidates,
          settled ? "each is taken for one" : "nobody is named");
    if (!settled)
        return;

    struct lock held = waiter->lock;
    held.shared = true;
    held.basis = BASIS_INFERRED;
    vector_for_each (thread, &report->threads)
        if (!thread->task)
            vector_append(&report->arena, &thread->holds, held);
    if (candidates == 1) {
        struct thread *only = &report->threads.items[waiter->thread];
        only->waits_for.owner.id = only->id;
        only->waits_for.basis = BASIS_INFERRED;
    }
}

void owners_find_readers(const waiter_list *waiters, struct report *report)
{
    AUTO_MAP struct map settled = {0};
    if (!report_all_threads_wait(report))
        return;
    vector_for_each (waiter, waiters) {
        bool first_waiter;
        map_insert(&settled, waiter->address, &first_waiter);
        if (first_waiter && waiter->lock.readers > 0)
            appoint_readers(waiter, report);
    }
}
