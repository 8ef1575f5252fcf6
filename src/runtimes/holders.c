#include "runtimes/holders.h"

#include "base/map.h"

void holders_list_awaited(struct report *report, const char *const *kinds)
{
    AUTO_MAP struct map threads = {0}, listed = {0};
    vector_for_each (thread, &report->threads)
        map_insert(&threads, (uint64_t)thread->id, NULL)->pointer = thread;

    vector_for_each (waiter, &report->threads) {
        struct lock lock = waiter->waits_for;
        const struct map_entry *entry = map_find(&threads, (uint64_t)lock.owner);
        if (!entry || !lock.id || !slice_is_any(slice_of(lock.kind), kinds))
            continue;
        bool first;
        map_insert_text(&listed, slice_of(lock.id), &first);
        struct thread *owner = entry->pointer;
        lock.timed = false;
        if (first)
            vector_append(&report->arena, &owner->holds, lock);
    }
}
