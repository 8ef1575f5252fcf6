#include "runtimes/glibc/inner_locks.h"

#include "base/debug.h"
#include "runtimes/glibc/arenas.h"

#include <linux/futex.h>

#define ALLOCATOR WORDS("malloc", "calloc", "realloc", "free", "memalign", "mallinfo", "fork")

static bool libc_is_in(const struct target *target, const struct stack *stack, size_t first,
                       const char *const *parts)
{
    return stack_find_symbol(stack, first, stack_libc_frames(target, stack, first), parts) <
           stack->frames.count;
}

/* The next frame from `after` outwards that a signal interrupted, or `frames.count`. */
static size_t next_interrupted(const struct stack *stack, size_t after)
{
    while (++after < stack->frames.count && !stack->frames.items[after].interrupted)
        continue;
    return after;
}

bool glibc_is_allocating(const struct target *target, const struct stack *stack)
{
    return stack->thread->running && libc_is_in(target, stack, 0, ALLOCATOR);
}

static bool aborted_in_allocator(const struct target *target, const struct stack *stack)
{
    for (size_t i = next_interrupted(stack, 0); i < stack->frames.count;
         i = next_interrupted(stack, i))
        if (libc_is_in(target, stack, i, ALLOCATOR) && libc_is_in(target, stack, i, WORDS("abort")))
            return true;
    return false;
}

/* Whether the waiting frames and the interrupted ones have a function of libc's in common. */
static bool shares_a_function(const struct futex_wait *wait, size_t interrupted)
{
    const struct stack *stack = wait->stack;
    for (size_t i = stack_libc_frames(wait->target, stack, 0); i-- > 1;) {
        const char *symbol = native_frame_symbol(&stack->frames.items[i]);
        if (symbol && libc_is_in(wait->target, stack, interrupted, WORDS(symbol)))
            return true;
    }
    return false;
}

/* With one thread there is nobody else to hold the lock, whatever the functions are called. */
static bool holds_libc_lock(const struct futex_wait *wait, size_t interrupted)
{
    if (wait->target->threads.count == 1 && !wait->target->forked)
        return stack_libc_frames(wait->target, wait->stack, interrupted) > 0;
    return shares_a_function(wait, interrupted);
}

static bool interrupted_the_holder(const struct futex_wait *wait, bool is_arena)
{
    const struct stack *stack = wait->stack;
    for (size_t i = next_interrupted(stack, 0); i < stack->frames.count;
         i = next_interrupted(stack, i))
        if (!libc_is_in(wait->target, stack, i, WORDS("lll_lock_wait")) &&
            (is_arena ? libc_is_in(wait->target, stack, i, ALLOCATOR) : holds_libc_lock(wait, i)))
            return true;
    return false;
}

bool glibc_read_inner_lock(const struct futex_wait *wait, struct waiter *waiter)
{
    if (wait->expected != LOCK_CONTENDED || wait->operation != FUTEX_WAIT)
        return false;
    bool is_arena = glibc_arena_at(wait->target, wait->address - ARENA_MUTEX) != NULL;
    if (!is_arena && !futex_wait_is_in(wait, "lll_lock_wait_private"))
        return false;
    struct lock *lock =
        waiter_set_lock(waiter, wait, is_arena ? WAIT_ALLOCATOR : WAIT_MUTEX,
                        is_arena ? "malloc arena lock" : "libc lock", wait->address);
    if (is_arena && target_module_at(wait->target, wait->address))
        lock->name = "main_arena";
    if (target_u32(wait->target, wait->address) == 0)
        return true;
    waiter->owner_inferred = interrupted_the_holder(wait, is_arena);
    waiter->aborted = aborted_in_allocator(wait->target, wait->stack);
    if (waiter->owner_inferred) {
        debug("owner", "thread %d is taken to hold %s %s: a signal interrupted it inside libc",
              wait->stack->thread->id, lock->kind, lock->id);
        lock->owner.id = wait->stack->thread->id;
        lock->reentry = REENTRY_SIGNAL;
        lock->basis = BASIS_INFERRED;
    } else if (wait->target->forked && wait->target->threads.count == 1) {
        debug("owner", "%s %s is taken to have been held at the fork: there is no other thread",
              lock->kind, lock->id);
        lock->owner_state = OWNER_LOST_IN_FORK;
        lock->basis = BASIS_INFERRED;
    }
    return true;
}
