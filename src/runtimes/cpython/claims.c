#include "runtimes/cpython/claims.h"

#include "base/debug.h"
#include "runtimes/cpython/object.h"
#include "runtimes/cpython/with_blocks.h"

enum { STEPS_TO_POOL = 3, MOST_OBJECTS_SEARCHED = 128 };

struct cpython_claim {
    int64_t holder;
    size_t frame; /* an index into the holder's */
    struct cpython_claim *next;
};

static uint64_t lock_of_condition(struct cpython *python, uint64_t object)
{
    bool is_condition = cpython_derives_from(python, object, "Condition");
    return is_condition ? cpython_attribute(python, object, "_lock") : 0;
}

/* Condition.wait lets go of the lock, though its caller is still inside the block. */
static uint64_t find_released(struct cpython *python, const cpython_frames *frames)
{
    vector_for_each (frame, frames)
        if (cpython_frame_is(frame, "threading.py", "wait") ||
            cpython_frame_is(frame, "asyncio/locks.py", "wait"))
            return lock_of_condition(python, cpython_self(python, frame));
    return 0;
}

static void add_claims(struct cpython_state *state, struct cpython_waiter holder)
{
    struct cpython *python = &state->python;
    uint64_t released = find_released(python, holder.frames);
    AUTO_VECTOR address_list managers = {0};
    for (size_t i = 0; i < holder.frames->count; i++) {
        managers.count = 0;
        cpython_add_entered(python, &holder.frames->items[i], &managers);
        vector_for_each (manager, &managers) {
            uint64_t object = lock_of_condition(python, *manager) ?: *manager;
            if (object == released)
                continue;
            struct map_entry *entry = map_insert(&state->claims, object, NULL);
            struct cpython_claim *claim = arena_new(&python->scratch, struct cpython_claim);
            *claim = (struct cpython_claim){holder.id, i, entry->pointer};
            entry->pointer = claim;
        }
    }
}

static const struct map *all_claims(struct cpython_state *state)
{
    if (EXCHANGE(state->claims_read, true))
        return &state->claims;
    cpython_read_tasks(state);
    map_for_each (thread, &state->threads.frames)
        add_claims(state, (struct cpython_waiter){(int64_t)thread->number, thread->pointer});
    vector_for_each (task, &state->tasks.list)
        add_claims(state, (struct cpython_waiter){(*task)->id, &(*task)->frames});
    return &state->claims;
}

static const struct cpython_claim *claims_on(struct cpython_state *state, uint64_t object)
{
    const struct map_entry *entry = map_find(all_claims(state), object);
    return entry ? entry->pointer : NULL;
}

/*
 * Any code may release such a lock, so a second claim shows that one of the two is stale. And a
 * function that acquires a lock inside its own block on it has released it, or expects another to.
 */
void cpython_find_claimant(struct cpython_state *state, struct cpython_waiter waiter,
                           uint64_t object, struct lock *lock)
{
    const struct cpython_claim *claim = claims_on(state, object);
    if (!claim)
        return;
    if (claim->next || (claim->holder == waiter.id && claim->frame == 0)) {
        debug("owner", "%s %s gets no owner: it may have been released inside its `with` block",
              lock->kind, lock->id);
        return;
    }
    debug("owner", "%s %s is taken to be held by %lld, which alone is in a `with` block on it",
          lock->kind, lock->id, (long long)claim->holder);
    lock->owner.id = claim->holder;
    lock->basis = BASIS_INFERRED;
}

/* A handler is given the frame that the signal interrupted. */
static bool handles_signal(struct cpython *python, const struct cpython_frame *frame,
                           const struct cpython_frame *interrupted)
{
    AUTO_VECTOR cpython_bindings arguments = cpython_arguments(python, frame);
    const struct cpython_binding *last = vector_last(&arguments);
    return arguments.count >= 2 && cpython_type_of(python, last[-1].value)->flags & CPYTHON_INT &&
           cpython_is(python, last->value, "frame") &&
           cpython_frame_of_object(python, last->value) == interrupted->address;
}

void cpython_find_reentry(struct cpython_state *state, struct cpython_waiter waiter,
                          uint64_t object, struct lock *lock)
{
    const struct cpython_claim *claim = claims_on(state, object);
    if (!claim || lock->owner.id != waiter.id)
        return;
    for (size_t i = 0; i < claim->frame && i + 1 < waiter.frames->count; i++) {
        const struct cpython_frame *frame = &waiter.frames->items[i];
        bool finalizes = string_equals(frame->code->name, "__del__") ||
                         cpython_frame_is(frame + 1, "weakref.py", "__call__");
        if (finalizes || handles_signal(&state->python, frame, frame + 1)) {
            lock->reentry = finalizes ? REENTRY_FINALIZER : REENTRY_SIGNAL;
            lock->reentered_by = frame->code->name;
        }
    }
}

static void add_loans(struct cpython_state *state, const struct cpython_claim *claim,
                      const struct lock *lock)
{
    for (; claim; claim = claim->next)
        loans_add(&state->loans, lock, claim->holder, BASIS_INFERRED);
}

void cpython_list_permits(struct cpython_state *state, uint64_t semaphore, const struct lock *lock)
{
    if (loans_begin(&state->loans, lock))
        add_loans(state, claims_on(state, semaphore), lock);
}

/* A breadth-first search through attributes. */
static bool refers_to(struct cpython *python, uint64_t object, uint64_t pool)
{
    AUTO_VECTOR address_list found = {0};
    vector_append(NULL, &found, object);
    size_t next = 0;
    for (int step = 0; step < STEPS_TO_POOL; step++) {
        for (size_t end = MIN(found.count, MOST_OBJECTS_SEARCHED); next < end; next++) {
            AUTO_VECTOR cpython_bindings attributes = cpython_attributes(python, found.items[next]);
            vector_for_each (attribute, &attributes) {
                if (attribute->value == pool)
                    return true;
                if (cpython_type_of(python, attribute->value)->flags & CPYTHON_HEAP_TYPE)
                    vector_append(NULL, &found, attribute->value);
            }
        }
    }
    return false;
}

/* It is a generator of the pool's own, or a connection that knows where to go back to. */
static bool is_borrowed_from(struct cpython *python, uint64_t manager, uint64_t pool)
{
    struct cpython_frame lender;
    if (cpython_read_manager(python, manager, &lender))
        return cpython_self(python, &lender) == pool;
    return string_contains_any(cpython_type_of(python, manager)->name, "Conn", "Acquire") &&
           manager != pool && refers_to(python, manager, pool);
}

bool cpython_list_borrowers(struct cpython_state *state, uint64_t pool, const struct lock *lock)
{
    if (loans_begin(&state->loans, lock))
        map_for_each (entry, all_claims(state))
            if (is_borrowed_from(&state->python, entry->number, pool))
                add_loans(state, entry->pointer, lock);
    return loans_taken(&state->loans, lock) > 0;
}
