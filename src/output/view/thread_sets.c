#include "output/view/thread_sets.h"

#include "base/hash.h"
#include "base/map.h"
#include "names/roles.h"
#include "output/view/frame_choice.h"
#include "report/twins.h"

bool thread_is_waiting(const struct thread *thread)
{
    const struct frame *top = thread_top_frame(thread);
    return thread->task || thread->system_call.name || thread->waits_for.kind || !top ||
           frame_is_waiting(top) || thread->activity == ACTIVITY_WAITING;
}

static enum importance importance_of(const struct report *report, const struct thread *thread,
                                     const struct map *wanted_locks)
{
    if (thread->failing || thread == report->diagnosis.subject)
        return IMPORTANCE_FAILING;
    vector_for_each (lock, &thread->holds)
        if (lock->id && map_find_text(wanted_locks, slice_of(lock->id)))
            return IMPORTANCE_HOLDER;
    bool in_user_code = thread_user_frame(thread) != NULL;
    if (thread->waits_for.kind &&
        (in_user_code || (thread->waits_for.owner.id && !lock_is_join(&thread->waits_for))))
        return IMPORTANCE_WAITER;
    return in_user_code || !thread_is_waiting(thread) ? IMPORTANCE_ACTIVE : IMPORTANCE_IDLE;
}

uint64_t frame_hash(uint64_t hash, const struct frame *frame)
{
    hash = hash_string(hash_string(hash, frame->function), frame->file);
    hash = hash_number(hash_number(hash, (uint64_t)frame->line), (uint64_t)frame->recursion.times);
    return frame->function ? hash
                           : hash_number(hash, frame->address.value ?: frame->module_offset.value);
}

bool frame_is_runtime_internal(const struct frame *frame)
{
    return frame->role == ROLE_RUNTIME && !frame_is_managed(frame);
}

/* An interpreter has several ways to make one call, and changes between them as it warms up. */
static uint64_t hash_frames(const struct thread *thread, bool full)
{
    const frame_list *frames = &thread->frames;
    AUTO_ARENA struct arena scratch = {0};
    bool *shown = NULL;
    if (!full && !thread->task && thread_user_frame(thread)) {
        shown = arena_array(&scratch, frames->count, sizeof *shown);
        struct folding folding = {.waiting = thread_is_waiting(thread), .keep_handler = true};
        choose_frames(frames, &folding, shown);
    }
    uint64_t hash = HASH_START;
    for (size_t i = 0; i < frames->count; i++)
        if (!shown || shown[i] || !frame_is_runtime_internal(&frames->items[i]))
            hash = frame_hash(hash, &frames->items[i]);
    return hash;
}

static uint64_t hash_thread(const struct thread *thread, bool full, struct map *twins)
{
    uint64_t hash = hash_string(HASH_START, thread->waits_for.kind);
    if (!thread->task) /* thousands may each have a socket or an event of their own */
        hash = hash_string(hash, thread->waits_for.name ?: thread->waits_for.id);
    struct map_entry *twin = twins_entry(twins, &thread->frames);
    if (twin && !twin->index)
        twin->index = hash_frames(thread, full);
    return hash_number(hash, twin ? twin->index : hash_frames(thread, full));
}

/* The holders of a pool all play the same part, and so do tasks, but for those of the verdict. */
static bool plays_own_part(const struct report *report, const struct thread *thread,
                           enum importance importance)
{
    if (importance > IMPORTANCE_HOLDER)
        return false;
    if (thread == report->diagnosis.subject)
        return !lock_has_places(&thread->waits_for) && (!thread->task || thread->failing);
    if (thread->task)
        return false;
    vector_for_each (lock, &thread->holds)
        if (lock_has_places(lock))
            return importance == IMPORTANCE_FAILING;
    return true;
}

static int compare_sets(const void *left, const void *right)
{
    const struct thread_set *a = left;
    const struct thread_set *b = right;
    return COMPARE(a->importance, b->importance) ?: COMPARE(b->in_own_code, a->in_own_code)
               ?: COMPARE(a->threads.items[0], b->threads.items[0]);
}

thread_sets thread_sets_build(struct arena *arena, const struct report *report, bool full)
{
    AUTO_MAP struct map wanted_locks = {0};
    vector_for_each (thread, &report->threads)
        map_insert_text(&wanted_locks, slice_of(thread->waits_for.id), NULL);

    thread_sets sets = {0};
    AUTO_MAP struct map by_stack = {0}, twins = {0};
    vector_for_each (thread, &report->threads) {
        enum importance importance = importance_of(report, thread, &wanted_locks);
        uint64_t key = hash_number(hash_thread(thread, full, &twins), thread->task);
        if (plays_own_part(report, thread, importance))
            key = hash_number(key, (uintptr_t)thread);

        bool added;
        struct map_entry *entry = map_insert(&by_stack, key, &added);
        if (added) {
            entry->index = sets.count;
            *vector_push(arena, &sets) = (struct thread_set){
                .importance = importance, .in_own_code = thread_own_frame(thread) != NULL};
        }
        struct thread_set *set = &sets.items[entry->index];
        set->importance = MIN(set->importance, importance);
        size_t position = thread == report->diagnosis.subject ? 0 : set->threads.count;
        *vector_insert(arena, &set->threads, position) = thread;
    }
    vector_sort(&sets, compare_sets);
    return sets;
}
