#include "runtimes/futex/futex.h"

#include "target/libc.h"
#include "target/proc.h"

#include <linux/futex.h>

enum { LIBC_DEPTH = 24 };

size_t stack_libc_frames(const struct target *target, const struct stack *stack, size_t first)
{
    const struct target_module *libc = target_libc_module(target);
    size_t count = 0;
    while (count < LIBC_DEPTH && first + count < stack->frames.count &&
           stack->frames.items[first + count].module == libc &&
           !stack->frames.items[first + count].trampoline)
        count++;
    return count;
}

bool futex_wait_read(const struct workspace *workspace, const struct stack *stack,
                     struct futex_wait *wait)
{
    const struct syscall *syscall = &stack->thread->syscall;
    if (!string_equals(syscall->name, "futex"))
        return false;
    *wait = (struct futex_wait){
        .target = workspace->target,
        .report = workspace->report,
        .stack = stack,
        .address = syscall->arguments[0],
        .operation = (int)syscall->arguments[1] & FUTEX_CMD_MASK,
        .expected = (uint32_t)syscall->arguments[2],
        .private = syscall->arguments[1] & FUTEX_PRIVATE_FLAG,
        .timed = syscall->arguments[3] != 0,
    };
    /* No other module's symbols are loaded now. */
    const char *thread_module = target_libc(wait->target)->thread_module;
    const struct target_module *libc = target_libc_module(wait->target);
    for (size_t i = 0; i < MIN(stack->frames.count, WAIT_DEPTH); i++) {
        const struct native_frame *frame = &stack->frames.items[i];
        if (!frame->module || frame->trampoline)
            break;
        bool has_locks = thread_module && string_starts_with(frame->module->name, thread_module);
        if (frame->module != libc && !has_locks)
            break;
        wait->symbols[i] = native_frame_symbol(frame);
    }
    return true;
}

bool futex_wait_is_in(const struct futex_wait *wait, const char *part)
{
    array_for_each (symbol, wait->symbols)
        if (string_contains(*symbol, part))
            return true;
    return false;
}

struct lock *waiter_set_lock(struct waiter *waiter, const struct futex_wait *wait,
                             enum wait_class class, const char *kind, uint64_t address)
{
    waiter->address = address;
    waiter->lock = lock_new(&wait->report->arena, class, kind, address);
    waiter->lock.timed = wait->timed;
    return &waiter->lock;
}

bool futex_read_ownerless(const struct futex_wait *wait, struct waiter *waiter)
{
    static const struct {
        const char *function, *object;
        enum wait_class class;
    } objects[] = {
        {"pthread_cond_", "condition variable", WAIT_CONDITION},
        {"pthread_barrier_", "barrier", WAIT_COLLECTIVE},
        {"pthread_once", "pthread_once", WAIT_ONCE},
        {"sem_", "semaphore", WAIT_SEMAPHORE},
    };
    array_for_each (row, objects) {
        if (!waiter->object && futex_wait_is_in(wait, row->function)) {
            waiter->object = row->object;
            waiter->object_class = row->class;
        }
    }
    return waiter->object;
}

const char *futex_stream_name(const struct futex_wait *wait, uint32_t descriptor)
{
    static const char *const standard[] = {"stdin", "stdout", "stderr"};
    if (descriptor < COUNT_OF(standard))
        return standard[descriptor];
    return proc_link(&wait->report->arena, wait->target->proc_id, "fd/%u", descriptor)
               ?: arena_format(&wait->report->arena, "descriptor %d", (int)descriptor);
}
