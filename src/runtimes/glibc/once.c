/*
 * The control word records no owner, and a stripped libc does not name the function. But the waiter
 * and the initializer are both inside it, a few instructions apart, and the latter's frame keeps
 * the word's address so as to reset it if the thread is cancelled.
 */
#include "runtimes/glibc/once.h"

#include "base/debug.h"

#include <linux/futex.h>

enum { ONCE_STATE = 3, ONCE_IN_PROGRESS = 1, FUNCTION_SIZE = 512 };

static bool frame_holds(struct target *target, const struct native_frame *frame, uint64_t address)
{
    for (uint64_t slot = frame->sp; slot < frame->end; slot += sizeof slot)
        if (target_u64(target, slot) == address)
            return true;
    return false;
}

static bool runs_initializer(const struct futex_wait *wait, const struct stack *stack)
{
    const struct native_frame *waiting = &wait->stack->frames.items[0];
    vector_for_each (frame, &stack->frames)
        if (!frame->interrupted &&
            frame->pc - waiting->pc + FUNCTION_SIZE < 2 * (uint64_t)FUNCTION_SIZE &&
            frame->end - frame->sp == waiting->end - waiting->sp &&
            frame_holds(wait->target, frame, wait->address))
            return true;
    return false;
}

bool glibc_read_once(const struct workspace *workspace, const struct futex_wait *wait,
                     struct waiter *waiter)
{
    if (wait->operation != FUTEX_WAIT || !wait->private || wait->timed ||
        (wait->expected & ONCE_STATE) != ONCE_IN_PROGRESS ||
        stack_libc_frames(wait->target, wait->stack, 0) == 0 || futex_wait_is_in(wait, "syscall"))
        return false;
    for (size_t i = 0; i < workspace->stack_count; i++) {
        const struct stack *stack = &workspace->stacks[i];
        if (!runs_initializer(wait, stack))
            continue;
        struct lock *lock = waiter_set_lock(waiter, wait, WAIT_ONCE, "pthread_once", wait->address);
        debug("owner",
              "thread %d is taken to run the initializer of %s: its frame has that address",
              stack->thread->id, lock->id);
        lock->owner.id = stack->thread->id;
        lock->basis = BASIS_INFERRED;
        return true;
    }
    return false;
}
