#include "capture/progress/samples.h"

#include "base/hash.h"
#include "base/map.h"
#include "names/roles.h"

/* An interpreter's own frames come and go with every instruction that it runs, but for a match. */
static bool is_machinery(const struct frame *frame)
{
    return !frame_is_managed(frame) && frame->part != PART_MATCHING &&
           (frame->role == ROLE_RUNTIME || frame->role == ROLE_GLUE);
}

/* Steps inwards from the frame at `*index`, or from outside the stack. NULL past the innermost. */
static const struct frame *next_inwards(const struct thread *thread, size_t *index)
{
    while (*index > 0)
        if (!is_machinery(&thread->frames.items[--*index]))
            return &thread->frames.items[*index];
    return NULL;
}

/* It is asked only of two frames with one caller, so code without names needs only one module. */
static bool same_function(const struct frame *a, const struct frame *b)
{
    return a && b && string_equals(a->function, b->function) && string_equals(a->module, b->module);
}

static uint64_t hash_call(uint64_t hash, const struct frame *frame)
{
    hash = hash_string(hash, frame->function);
    vector_for_each (argument, &frame->arguments)
        hash = hash_string(hash, argument->value);
    return hash;
}

/* Inlined calls share an address, and a JIT compiler may move a method's code at any time. */
static bool same_point(const struct frame *a, const struct frame *b)
{
    return a->line == b->line && (a->line || a->address.value == b->address.value) &&
           hash_call(HASH_START, a) == hash_call(HASH_START, b);
}

/* The frames that have not moved, and the one inside them that has moved but has not returned. */
static size_t count_steady_frames(const struct thread *first, const struct thread *later)
{
    size_t here = first->frames.count, there = later->frames.count, steady = 0;
    for (;;) {
        const struct frame *a = next_inwards(first, &here), *b = next_inwards(later, &there);
        if (!same_function(a, b))
            return steady;
        steady = first->frames.count - here;
        if (!same_point(a, b))
            return steady;
    }
}

bool samples_show_same_place(const struct thread *first, const struct thread *later)
{
    size_t here = first->frames.count, there = later->frames.count;
    for (;;) {
        const struct frame *a = next_inwards(first, &here), *b = next_inwards(later, &there);
        if (!same_function(a, b) || !same_point(a, b))
            return !a && !b;
    }
}

/* The user's calls and their arguments; in a thread without any, those of its libraries. */
static uint64_t hash_state(const struct thread *thread, enum role role)
{
    uint64_t hash = HASH_START;
    const struct frame *innermost = NULL;
    vector_for_each (frame, &thread->frames) {
        if (frame->role != role)
            continue;
        hash = hash_call(hash, frame);
        if (innermost && !frame->function)
            hash = hash_number(hash, frame->address.value);
        innermost = innermost ?: frame;
    }
    return hash;
}

/* Threads that take turns with an interpreter's lock are all running, if any of them is. */
static bool awaits_its_turn(const struct thread *thread)
{
    return thread->waits_for.class == WAIT_INTERPRETER;
}

/* A look whose unwinding lost its way says nothing of which frames stay. */
void samples_compare(struct thread *thread, const look_list *looks)
{
    const struct frame *user = thread_user_frame(thread);
    enum role role = user ? user->role : ROLE_USER;
    AUTO_MAP struct map states = {0};
    map_insert(&states, hash_state(thread, role), NULL);
    int64_t running = thread->activity == ACTIVITY_RUNNING, ready = awaits_its_turn(thread);
    size_t steady = thread->frames.count;
    vector_for_each (each, looks) {
        const struct thread *look = *each;
        map_insert(&states, hash_state(look, role), NULL);
        running += look->activity == ACTIVITY_RUNNING;
        ready += look->activity != ACTIVITY_RUNNING && awaits_its_turn(look);
        if (same_function(vector_last(&thread->frames), vector_last(&look->frames)))
            steady = MIN(steady, count_steady_frames(thread, look));
    }
    thread->samples.taken = (int64_t)looks->count + 1;
    thread->samples.running = running > 0 ? MIN(running + ready, thread->samples.taken) : 0;
    thread->samples.steady_frames = (int64_t)steady;
    thread->samples.distinct = (int64_t)states.count;
}
