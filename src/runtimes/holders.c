#include "runtimes/holders.h"

#include "base/map.h"

void holders_list_awaited(struct report *report)
{
    AUTO_MAP struct map threads = {0}, listed = {0};
    vector_for_each (thread, &report->threads) {
        map_insert(&threads, (uint64_t)thread->id, NULL)->pointer = thread;
        vector_for_each (held, &thread->holds)
            map_insert_text(&listed, slice_of(held->id), NULL);
    }

    vector_for_each (waiter, &report->threads) {
        struct lock lock = waiter->waits_for;
        const struct map_entry *entry = map_find(&threads, (uint64_t)lock.owner.id);
        if (!entry || !lock.id || !lock_can_be_held(&lock) || lock.owner.pid || lock.owner_state)
            continue;
        bool first;
        map_insert_text(&listed, slice_of(lock.id), &first);
        struct thread *owner = entry->pointer;
        lock.timed = false;
        lock.shared = lock.readers > 0;
        if (first)
            vector_append(&report->arena, &owner->holds, lock);
    }
}
