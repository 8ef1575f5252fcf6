#include "runtimes/go/waits.h"

#include "base/debug.h"
#include "runtimes/go/frames.h"

enum { WORD = sizeof(uint64_t), MUTEX_SEMAPHORE = 4, SEARCH_FRAMES = 32, SEARCH_SIZE = 16 * KIB };

/* By how the runtime's reason for the wait begins. The first to match decides. */
static const struct reason {
    const char *words;
    enum wait_class class;
    const char *kind;
    const char *function; /* that must be on the stack too; or NULL */
} reasons[] = {
    {"chan ", WAIT_QUEUE, "channel"},
    {"sync.Mutex.", WAIT_MUTEX, "sync.Mutex"},
    {"sync.RWMutex.", WAIT_RWLOCK, "sync.RWMutex"},
    {"sync.Cond.", WAIT_CONDITION, "sync.Cond"},
    {"sync.WaitGroup.", WAIT_EVENT, "sync.WaitGroup"},
    {"semacquire", WAIT_EVENT, "sync.WaitGroup", "sync.(*WaitGroup).Wait"}, /* before Go 1.24 */
    {"semacquire", WAIT_SEMAPHORE, "semaphore"}, /* such as the turn at a descriptor */
    {"select", WAIT_POLL, "select"},
    {"IO wait", WAIT_POLL, "network poller"},
    {"sleep", WAIT_SLEEP, "timer"},
};

/* A runtime.sudog opens with its goroutine. The function that parked has it in its frame. */
static uint64_t find_waiter(struct go *go, const struct stack *stack, uint64_t goroutine)
{
    if (stack->frames.count < 2)
        return 0;
    const struct native_frame *frame = &stack->frames.items[1];
    for (uint64_t slot = frame->sp; slot < MIN(frame->end, frame->sp + SEARCH_SIZE); slot += WORD) {
        uint64_t waiter = go_word(go, slot, 0);
        bool on_stack = waiter >= go_field(go, goroutine, stack_low) &&
                        waiter < go_field(go, goroutine, stack_high);
        if (!on_stack && go_word(go, waiter, 0) == goroutine &&
            (go_field(go, waiter, waiter_object) || go_field(go, waiter, waiter_channel)))
            return waiter;
    }
    return 0;
}

static uint64_t awaited_object(struct go *go, const struct stack *stack, uint64_t goroutine,
                               enum wait_class class)
{
    if (class == WAIT_POLL || class == WAIT_SLEEP || class == WAIT_CONDITION)
        return 0;
    uint64_t waiter = find_waiter(go, stack, goroutine);
    if (class == WAIT_QUEUE)
        return go_field(go, waiter, waiter_channel);
    uint64_t semaphore = go_field(go, waiter, waiter_object);
    return semaphore && class == WAIT_MUTEX ? semaphore - MUTEX_SEMAPHORE : semaphore;
}

/*
 * `defer m.Unlock()` builds a closure of a wrapper and the mutex in the frame. It may be left from
 * an earlier call, but the slot that points to it is cleared as the function starts.
 */
static uint64_t deferred_unlock(struct go *go, const struct native_frame *frame, uint64_t slot)
{
    uint64_t closure = go_word(go, slot, 0);
    if (closure < frame->sp || closure >= frame->end)
        return 0;
    uint64_t code = go_word(go, closure, 0);
    struct go_function wrapper;
    if (!go_function_at(&go->table, code, &wrapper) || wrapper.entry != code ||
        !string_equals(go_wrapped_name(&go->table, go->target->cpu, &wrapper),
                       "sync.(*Mutex).Unlock"))
        return 0;
    return go_word(go, closure, WORD);
}

static bool is_inside(struct go *go, const struct stack *stack, const char *function)
{
    return go_find_frame(go, stack, WORDS(function)) < stack->frames.count;
}

/* The frame that asked for a lock: the first that is neither the runtime's nor sync's. */
static size_t find_locker(struct go *go, const struct stack *stack)
{
    struct go_function function;
    uint64_t address;
    size_t index = 0;
    while (index < stack->frames.count &&
           go_frame_function(go, stack, index, &function, &address) &&
           string_starts_with_any(function.name, "runtime.", "sync.", "internal/sync."))
        index++;
    return index;
}

/*
 * A deferred Unlock outlasts a release of the mutex. Cond.Wait has released one, and so has a
 * function that asks for the very mutex whose Unlock it has deferred.
 */
static void note_deferrals(struct go *go, const struct stack *stack, const struct thread *thread,
                           uint64_t awaited)
{
    if (is_inside(go, stack, "sync.(*Cond).Wait"))
        return;
    for (size_t i = 0; i < MIN(stack->frames.count, SEARCH_FRAMES); i++) {
        const struct native_frame *frame = &stack->frames.items[i];
        for (uint64_t slot = frame->sp; slot < MIN(frame->end, frame->sp + SEARCH_SIZE);
             slot += WORD) {
            uint64_t mutex = deferred_unlock(go, frame, slot);
            if (mutex && !(mutex == awaited && i == find_locker(go, stack)))
                *vector_push(&go->now.arena, &go->now.deferrals) =
                    (struct go_deferral){thread->id, mutex};
        }
    }
}

static const struct reason *find_reason(struct go *go, const struct stack *stack, const char *state)
{
    array_for_each (reason, reasons)
        if (string_starts_with(state, reason->words) &&
            (!reason->function || is_inside(go, stack, reason->function)))
            return reason;
    return NULL;
}

void go_describe_wait(struct go *go, const struct stack *stack, uint64_t goroutine,
                      struct thread *thread)
{
    /* The state of a thread is the kernel's, and so is its wait. */
    const struct reason *reason = thread->task ? find_reason(go, stack, thread->state) : NULL;
    uint64_t object = reason ? awaited_object(go, stack, goroutine, reason->class) : 0;
    note_deferrals(go, stack, thread, object);
    if (!reason)
        return;

    struct arena *arena = &go->workspace->report->arena;
    thread->waits_for = lock_new(arena, reason->class, reason->kind, object);
    thread->waits_for.name = arena_string(arena, target_symbol_at(go->target, object, NULL));
    thread->waits_for.timed = reason->class == WAIT_SLEEP;
    thread->waits_for.shared = string_ends_with(thread->state, "RLock");
    thread->activity = ACTIVITY_WAITING;
}

/* By the mutex's id. A mutex that two goroutines would unlock has the holder 0. */
static void list_holders(struct go *go, struct map *holders)
{
    vector_for_each (deferral, &go->now.deferrals) {
        const char *id = lock_new(&go->now.arena, WAIT_MUTEX, NULL, deferral->mutex).id;
        bool added;
        struct map_entry *entry = map_insert_text(holders, slice_of(id), &added);
        bool alone = added || entry->index == (size_t)deferral->thread;
        entry->index = alone ? (size_t)deferral->thread : 0;
    }
}

void go_name_holders(struct go *go)
{
    AUTO_MAP struct map holders = {0};
    list_holders(go, &holders);
    vector_for_each (thread, &go->workspace->report->threads) {
        struct lock *lock = &thread->waits_for;
        const struct map_entry *holder = map_find_text(&holders, slice_of(lock->id));
        if (lock->class != WAIT_MUTEX || !holder || !holder->index)
            continue;
        debug("owner", "0x%zx is taken to hold the mutex %s: it alone has deferred its Unlock",
              holder->index, lock->id);
        lock->owner.id = (int64_t)holder->index;
        lock->basis = BASIS_INFERRED;
    }
}
