/* glibc as a runtime: the message with which it aborted, and the locks that threads wait for. */
#include <inttypes.h>
#include <linux/futex.h>

#include "base/memory.h"
#include "runtimes/glibc/arenas.h"
#include "runtimes/glibc/inner_locks.h"

enum { ABORT_MESSAGE_LIMIT = 2048 };

/* A thread of the report that waits for one of glibc's locks. */
struct waiter {
    size_t index;
    bool owner_inferred; /* from its own stack, since the lock records none */
    bool aborted;
};

struct glibc {
    struct target *target;
    struct report *report;
    uint64_t abort_message; /* the address of the variable */
    VECTOR(struct waiter) waiters;
    bool allocating; /* some thread runs inside the allocator */
};

static void *detect(struct inspection *inspection)
{
    const struct target_module *libc = glibc_module(inspection->target);
    if (!libc)
        return NULL;
    struct glibc *glibc = heap_new(struct glibc);
    glibc->target = inspection->target;
    glibc->report = inspection->report;
    glibc->abort_message = target_symbol(libc, "__abort_msg");
    /* Loads libc's symbols now, and not while the process is held. */
    target_symbol_at(glibc->target, glibc->abort_message, NULL);
    return glibc;
}

/* `__abort_msg` points to a 32-bit size and then the text. */
static void begin(void *state)
{
    struct glibc *glibc = state;
    AUTO_ARENA struct arena scratch = {0};
    uint64_t message = target_u64(glibc->target, glibc->abort_message);
    const char *text = message ? target_string(glibc->target, message + sizeof(uint32_t),
                                               ABORT_MESSAGE_LIMIT, &scratch)
                               : NULL;
    if (text)
        report_add_message(glibc->report, MESSAGE_FATAL, slice_of(text));
}

/* These have no owner, so they are no edge in the wait-for graph. */
static const char *describe_ownerless(const struct futex_wait *wait)
{
    static const char *const objects[][2] = {
        {"pthread_cond_", "condition variable"},
        {"pthread_barrier_", "barrier"},
        {"pthread_once", "pthread_once in another thread"},
        {"__cxa_guard_acquire", "initialiser of a static variable"},
        {"sem_", "semaphore"},
    };
    array_for_each (object, objects) {
        if (!futex_wait_is_in(wait, WORDS((*object)[0])))
            continue;
        const char *name = futex_wait_lock(wait, NULL, wait->address).name;
        return name ? arena_format(&wait->report->arena, "%s in %.*s", (*object)[1],
                                   SLICE_ARGUMENTS(slice_before(slice_of(name), "+")))
                    : (*object)[1];
    }
    return NULL;
}

static void describe(void *state, const struct stack *stack, struct thread *thread)
{
    struct glibc *glibc = state;
    if (!stack->thread)
        return;
    glibc->allocating |= glibc_is_allocating(glibc->target, stack);
    const struct syscall *syscall = &stack->thread->syscall;
    if (thread->waits_for.kind || !string_equals(syscall->name, "futex"))
        return;
    struct futex_wait wait = {
        .target = glibc->target,
        .report = glibc->report,
        .stack = stack,
        .address = syscall->arguments[0],
        .operation = (int)syscall->arguments[1] & FUTEX_CMD_MASK,
        .expected = (uint32_t)syscall->arguments[2],
        .private = syscall->arguments[1] & FUTEX_PRIVATE_FLAG,
        .timed = syscall->arguments[3] != 0,
    };
    struct waiter waiter = {.index = (size_t)(thread - glibc->report->threads.items)};
    struct lock *lock = &thread->waits_for;
    if (!glibc_read_rwlock(&wait, lock) && !glibc_read_join(&wait, lock) &&
        !glibc_read_mutex(&wait, lock) && !glibc_read_stream_lock(&wait, lock)) {
        if (!glibc_read_inner_lock(&wait, lock)) {
            thread->system_call.object = describe_ownerless(&wait);
            return;
        }
        waiter.owner_inferred = lock->owner != 0;
        waiter.aborted = glibc_aborted_in_allocator(glibc->target, stack);
    }
    vector_append(NULL, &glibc->waiters, waiter);
}

/*
 * The allocator has paths that take no lock, so an interrupted one holds it for sure only if nobody
 * else is running there, or if it was aborting. All who wait for that lock then wait for its
 * thread.
 */
static void settle_inferred_owners(struct glibc *glibc)
{
    struct thread *threads = glibc->report->threads.items;
    vector_for_each (holder, &glibc->waiters) {
        struct lock *lock = &threads[holder->index].waits_for;
        if (!holder->owner_inferred)
            continue;
        if (glibc->allocating && !holder->aborted)
            lock->owner = 0;
        vector_for_each (other, &glibc->waiters)
            if (!other->owner_inferred &&
                string_equals(threads[other->index].waits_for.id, lock->id))
                threads[other->index].waits_for.owner = lock->owner;
    }
}

static void finish(void *state)
{
    struct glibc *glibc = state;
    struct report *report = glibc->report;
    settle_inferred_owners(glibc);
    AUTO_MAP struct map listed = {0};
    vector_for_each (waiter, &glibc->waiters) {
        struct lock lock = report->threads.items[waiter->index].waits_for;
        bool first_waiter;
        map_insert_text(&listed, slice_of(lock.id), &first_waiter);
        if (!first_waiter || !lock.owner || lock.owner_state ||
            string_equals(lock.kind, "thread join"))
            continue;
        struct thread *owner = report_find_thread(report, lock.owner);
        lock.shared = lock.timed = false;
        if (owner)
            vector_append(&report->arena, &owner->holds, lock);
    }
}

static void destroy(void *state)
{
    struct glibc *glibc = state;
    vector_free(&glibc->waiters);
    free(glibc);
}

const struct runtime glibc_runtime = {
    .detect = detect,
    .begin = begin,
    .describe = describe,
    .finish = finish,
    .destroy = destroy,
};
