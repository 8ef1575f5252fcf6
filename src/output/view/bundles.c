#include "output/view/bundles.h"

#include "base/hash.h"
#include "base/map.h"

/* Stacks that still share frames this many forks down are listed side by side. */
enum { DEEPEST_FORK = 12 };

static size_t depth_of(const struct thread_set *set)
{
    return set->threads.items[0]->frames.count;
}

/* A task and a thread share nothing, even in one function. */
static uint64_t key_at(const struct thread_set *set, size_t depth)
{
    const struct thread *thread = set->threads.items[0];
    return frame_hash(hash_number(HASH_START, thread->task),
                      &thread->frames.items[thread->frames.count - 1 - depth]);
}

static bool all_agree_at(const thread_sets *sets, size_t depth)
{
    vector_for_each (set, sets)
        if (depth >= depth_of(set) || key_at(set, depth) != key_at(sets->items, depth))
            return false;
    return true;
}

bundle_list bundle_fork(struct arena *arena, const struct bundle *parent)
{
    bundle_list bundles = {0};
    AUTO_MAP struct map by_frame = {0};
    size_t depth = parent->end;
    vector_for_each (set, &parent->sets) {
        bool added;
        bool goes_on = parent->forks < DEEPEST_FORK && depth < depth_of(set);
        struct map_entry *entry =
            map_insert(&by_frame, goes_on ? key_at(set, depth) : (uintptr_t)set, &added);
        if (added) {
            entry->index = bundles.count;
            *vector_push(arena, &bundles) =
                (struct bundle){.start = depth, .end = depth, .forks = parent->forks + 1};
        }
        vector_append(arena, &bundles.items[entry->index].sets, *set);
    }
    vector_for_each (bundle, &bundles)
        while (all_agree_at(&bundle->sets, bundle->end))
            bundle->end++;
    return bundles;
}
