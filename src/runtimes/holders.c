#include "runtimes/holders.h"

/* Gives each of the few ids in the map its thread, if the report has it. */
static void find_threads(const struct report *report, struct map *ids)
{
    vector_for_each (thread, &report->threads) {
        struct map_entry *entry = map_find(ids, (uint64_t)thread->id);
        if (entry)
            entry->pointer = thread;
    }
}

void holders_list_awaited(struct report *report)
{
    AUTO_MAP struct map owners = {0}, listed = {0};
    vector_for_each (thread, &report->threads) {
        map_insert(&owners, (uint64_t)thread->waits_for.owner.id, NULL);
        vector_for_each (held, &thread->holds)
            map_insert_text(&listed, slice_of(held->id), NULL);
    }
    find_threads(report, &owners);

    vector_for_each (waiter, &report->threads) {
        struct lock lock = waiter->waits_for;
        struct thread *owner = map_find(&owners, (uint64_t)lock.owner.id)->pointer;
        if (!owner || !lock.id || !lock_can_be_held(&lock) || lock.owner.pid || lock.owner_state)
            continue;
        bool first;
        map_insert_text(&listed, slice_of(lock.id), &first);
        lock.timed = false;
        lock.reentry = REENTRY_NONE;
        lock.reentered_by = NULL;
        lock.shared = lock.readers > 0;
        if (first)
            vector_append(&report->arena, &owner->holds, lock);
    }
}

bool loans_begin(struct loans *loans, const struct lock *lock)
{
    bool first;
    map_insert_text(&loans->taken, slice_of(lock->id), &first);
    return first;
}

void loans_add(struct loans *loans, const struct lock *lock, int64_t holder, enum basis basis)
{
    struct loan *loan = vector_push(NULL, &loans->list);
    *loan = (struct loan){holder, *lock};
    loan->lock.basis = basis;
    map_insert_text(&loans->taken, slice_of(lock->id), NULL)->index++;
}

size_t loans_taken(const struct loans *loans, const struct lock *lock)
{
    const struct map_entry *entry = map_find_text(&loans->taken, slice_of(lock->id));
    return entry ? entry->index : 0;
}

void loans_list(const struct loans *loans, struct report *report)
{
    AUTO_MAP struct map holders = {0};
    vector_for_each (loan, &loans->list)
        map_insert(&holders, (uint64_t)loan->holder, NULL);
    find_threads(report, &holders);
    vector_for_each (loan, &loans->list) {
        struct thread *holder = map_find(&holders, (uint64_t)loan->holder)->pointer;
        if (holder)
            vector_append(&report->arena, &holder->holds, loan->lock);
    }
}

void loans_free(struct loans *loans)
{
    map_free(&loans->taken);
    vector_free(&loans->list);
}
