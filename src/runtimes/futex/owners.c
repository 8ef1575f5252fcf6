#include "runtimes/futex/owners.h"

void owners_settle_inferred(waiter_list *waiters, bool allocating)
{
    vector_for_each (holder, waiters) {
        if (!holder->owner_inferred)
            continue;
        if (allocating && !holder->aborted)
            holder->lock.owner = 0;
        vector_for_each (other, waiters)
            if (!other->owner_inferred && other->address == holder->address)
                other->lock.owner = holder->lock.owner;
    }
}

static bool all_threads_wait(const struct report *report)
{
    vector_for_each (thread, &report->threads) {
        const struct lock *lock = &thread->waits_for;
        if (!thread->task &&
            (!lock->kind || lock->timed || lock->owner_state == OWNER_OTHER_PROCESS))
            return false;
    }
    return true;
}

static bool is_rival(const struct thread *thread, const struct lock *lock)
{
    return string_equals(thread->waits_for.id, lock->id);
}

static bool is_bystander(const struct thread *thread, const struct lock *lock)
{
    return !thread->task && !is_rival(thread, lock) &&
           !string_equals(thread->waits_for.kind, JOIN_KIND);
}

static bool appoint_readers(const struct waiter *waiter, struct report *report,
                            bool (*qualifies)(const struct thread *, const struct lock *))
{
    uint32_t count = 0;
    vector_for_each (thread, &report->threads)
        count += qualifies(thread, &waiter->lock);
    if (count != waiter->readers)
        return false;
    struct lock held = waiter->lock;
    held.shared = true;
    vector_for_each (thread, &report->threads) {
        if (!qualifies(thread, &waiter->lock))
            continue;
        vector_append(&report->arena, &thread->holds, held);
        if (count == 1)
            report->threads.items[waiter->thread].waits_for.owner = thread->id;
    }
    return true;
}

void owners_find_readers(const waiter_list *waiters, struct report *report)
{
    AUTO_MAP struct map settled = {0};
    if (!all_threads_wait(report))
        return;
    vector_for_each (waiter, waiters) {
        bool first_waiter;
        map_insert(&settled, waiter->address, &first_waiter);
        /* Either others read it and wait elsewhere, or its waiters want to write what they read. */
        if (first_waiter && waiter->readers > 0 && !appoint_readers(waiter, report, is_bystander))
            appoint_readers(waiter, report, is_rival);
    }
}

void owners_list_holds(const waiter_list *waiters, struct report *report)
{
    AUTO_MAP struct map listed = {0};
    vector_for_each (waiter, waiters) {
        struct lock lock = waiter->lock;
        bool first_waiter;
        if (!lock.owner || lock.owner_state || string_equals(lock.kind, JOIN_KIND))
            continue;
        map_insert(&listed, waiter->address, &first_waiter);
        struct thread *owner = first_waiter ? report_find_thread(report, lock.owner) : NULL;
        lock.shared = lock.timed = false;
        if (owner)
            vector_append(&report->arena, &owner->holds, lock);
    }
}
