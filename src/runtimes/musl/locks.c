#include "runtimes/musl/locks.h"

#include "runtimes/futex/owners.h"

#include <errno.h>
#include <linux/futex.h>

struct musl_mutex {
    uint32_t type, lock, waiters;
};

enum {
    MUTEX_ROBUST = 0x4,
    MUTEX_INHERITS_PRIORITY = 0x8,
    MUTEX_RECORDS_OWNER = 0xf, /* those two, recursive or error-checking */
    PROCESS_SHARED = 0x80,
};

struct musl_rwlock {
    uint32_t lock, waiters, shared;
};

enum { RWLOCK_WRITTEN = INT32_MAX };

/* The middle of a `FILE`. */
struct musl_stream {
    int32_t descriptor, pipe_pid;
    int64_t lock_count;
    int32_t mode;
    uint32_t lock;
};

enum { STREAM_HAS_WAITERS = 0x40000000 };

/* The middle of a thread's descriptor, which begins with a pointer to itself. */
struct musl_thread {
    uint32_t id, error, state;
};

enum { THREAD_JOINABLE = 2, THREAD_HEAD_SIZE = 64 };

/* What a condition variable's waiter keeps on its stack. */
struct musl_condition_node {
    uint32_t state, barrier;
};

/* Only a static program that is stripped names nothing. Its locks are told by their shape alone. */
static bool may_be_in(const struct futex_wait *wait, const char *function)
{
    return futex_wait_is_in(wait, function) || !futex_wait_is_in(wait, "");
}

static bool read_mutex(const struct futex_wait *wait, struct waiter *waiter)
{
    struct musl_mutex mutex;
    uint64_t address = wait->address - offsetof(struct musl_mutex, lock);
    if (!may_be_in(wait, "pthread_mutex_") || address % sizeof(uint64_t) != 0 ||
        !target_read(wait->target, address, &mutex, sizeof mutex) ||
        (mutex.type & ~(uint32_t)(MUTEX_RECORDS_OWNER | PROCESS_SHARED)))
        return false;
    bool shared = mutex.type & PROCESS_SHARED;
    bool fits_the_call = mutex.type & MUTEX_INHERITS_PRIORITY
                             ? wait->operation == FUTEX_LOCK_PI
                             : wait->operation == FUTEX_WAIT && (wait->expected & FUTEX_WAITERS) &&
                                   mutex.waiters > 0;
    uint32_t owner = mutex.lock & FUTEX_TID_MASK;
    bool records_owner = mutex.type & MUTEX_RECORDS_OWNER;
    if (!fits_the_call || shared == wait->private || owner > THREAD_ID_LIMIT ||
        (!records_owner && wait->expected != (FUTEX_WAITERS | EBUSY)))
        return false;

    struct lock *lock = waiter_set_lock(waiter, wait, WAIT_MUTEX, "pthread mutex", address);
    waiter->lacks_owner = !records_owner && !shared;
    if (records_owner)
        owners_set(wait->target, (pid_t)owner, shared, lock);
    /* A robust mutex is passed on when its owner dies. */
    if ((mutex.type & MUTEX_ROBUST) && lock->owner_state == OWNER_EXITED)
        lock->owner_state = OWNER_UNKNOWN;
    return true;
}

static bool read_rwlock(const struct futex_wait *wait, struct waiter *waiter)
{
    struct musl_rwlock rwlock;
    if (!futex_wait_is_in(wait, "pthread_rwlock_") ||
        !target_read(wait->target, wait->address, &rwlock, sizeof rwlock))
        return false;
    struct lock *lock = waiter_set_lock(waiter, wait, WAIT_RWLOCK, "pthread rwlock", wait->address);
    lock->shared = futex_wait_is_in(wait, "rdlock");
    uint32_t holders = rwlock.lock & ~FUTEX_WAITERS;
    if (rwlock.shared || wait->target->forked)
        return true;
    if (holders == RWLOCK_WRITTEN)
        waiter->lacks_owner = true;
    else
        lock->readers = holders;
    return true;
}

static bool is_in_descriptor(struct target *target, uint64_t address)
{
    for (uint64_t start = address - THREAD_HEAD_SIZE; start < address; start += sizeof start)
        if (target_u64(target, start) == start)
            return true;
    return false;
}

static bool read_join(const struct futex_wait *wait, struct waiter *waiter)
{
    struct musl_thread fields;
    uint64_t address = wait->address - offsetof(struct musl_thread, state);
    if (wait->expected != THREAD_JOINABLE || !is_in_descriptor(wait->target, address) ||
        !target_read(wait->target, address, &fields, sizeof fields))
        return false;
    const struct target_thread *joined = target_thread_by_inner_id(wait->target, (pid_t)fields.id);
    if (!joined)
        return false;
    struct lock *lock = waiter_set_lock(waiter, wait, WAIT_THREAD, JOIN_KIND, wait->address);
    lock->name = report_text(wait->report, slice_of(joined->name));
    lock->owner.id = joined->id;
    return true;
}

static bool read_stream_lock(const struct futex_wait *wait, struct waiter *waiter)
{
    struct musl_stream stream;
    uint32_t owner = wait->expected ^ STREAM_HAS_WAITERS;
    if (futex_wait_is_in(wait, "syscall") || !wait->private ||
        !target_thread_by_inner_id(wait->target, (pid_t)owner) ||
        !target_read(wait->target, wait->address - offsetof(struct musl_stream, lock), &stream,
                     sizeof stream) ||
        stream.lock != wait->expected || stream.descriptor < -1 || stream.lock_count < 0 ||
        abs(stream.mode) > 1)
        return false;
    struct lock *lock = waiter_set_lock(waiter, wait, WAIT_MUTEX, "stdio lock", wait->address);
    if (stream.descriptor >= 0)
        lock->name = futex_stream_name(wait, (uint32_t)stream.descriptor);
    owners_set(wait->target, (pid_t)owner, false, lock);
    return true;
}

static bool read_unnamed_condition(const struct futex_wait *wait, struct waiter *waiter)
{
    enum { MUSL_FRAMES_SIZE = 512 };
    struct musl_condition_node node;
    if (futex_wait_is_in(wait, "") || wait->expected != LOCK_CONTENDED ||
        wait->operation != FUTEX_WAIT ||
        wait->address - registers_sp(&wait->stack->thread->registers) > MUSL_FRAMES_SIZE ||
        !target_read(wait->target, wait->address - offsetof(struct musl_condition_node, barrier),
                     &node, sizeof node) ||
        node.state != 0)
        return false;
    waiter->object = "condition variable";
    waiter->object_class = WAIT_CONDITION;
    return true;
}

bool musl_read_wait(const struct futex_wait *wait, struct waiter *waiter)
{
    return read_rwlock(wait, waiter) || read_join(wait, waiter) || read_mutex(wait, waiter) ||
           read_stream_lock(wait, waiter) || futex_read_ownerless(wait, waiter) ||
           read_unnamed_condition(wait, waiter);
}
