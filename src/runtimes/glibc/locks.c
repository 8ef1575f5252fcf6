#include "runtimes/glibc/locks.h"

#include "runtimes/futex/owners.h"
#include "runtimes/glibc/arenas.h"

#include <linux/futex.h>

struct glibc_mutex {
    uint32_t lock, count, owner, users, kind;
};

enum {
    MUTEX_TYPE_MASK = 0x3,
    MUTEX_ROBUST = 0x10,
    MUTEX_INHERITS_PRIORITY = 0x20,
    MUTEX_PROCESS_SHARED = 0x80,
    MUTEX_FLAG_MASK = 0x3f0,
};

/* Since glibc 2.25. */
struct glibc_rwlock {
    uint32_t readers, writers, write_phase_futex, writers_futex, padding[2], writer, shared;
};

enum { RWLOCK_WRITE_PHASE = 1, ONE_READER = 8 };

/* `_IO_lock_t`, and the fields of a `FILE`. */
struct glibc_stream_lock {
    uint32_t lock, count;
    uint64_t owner; /* a pthread_t */
};

enum { FILE_CHAIN = 104, FILE_DESCRIPTOR = 112, FILE_LOCK = 136, STREAM_LIMIT = 4096 };

static bool is_held_inheriting_mutex(struct target *target, uint64_t address)
{
    struct glibc_mutex mutex;
    return address % sizeof(uint64_t) == 0 && target_read(target, address, &mutex, sizeof mutex) &&
           (mutex.kind & ~(uint32_t)(MUTEX_TYPE_MASK | MUTEX_ROBUST | MUTEX_PROCESS_SHARED)) ==
               MUTEX_INHERITS_PRIORITY &&
           mutex.owner == (mutex.lock & FUTEX_TID_MASK) &&
           target_thread_by_inner_id(target, (pid_t)mutex.owner);
}

/* A stripped libc does not name the function, but it names those that wait on the caller's words.
 */
static bool sleeps_on_own_word(const struct futex_wait *wait)
{
    enum { GLIBC_FRAMES_SIZE = 256 };
    return wait->operation == FUTEX_WAIT_BITSET && wait->expected == 0 &&
           wait->address - registers_sp(&wait->stack->thread->registers) < GLIBC_FRAMES_SIZE &&
           !futex_wait_is_in(wait, "pthread_cond_") && !futex_wait_is_in(wait, "sem_") &&
           !futex_wait_is_in(wait, "syscall");
}

/*
 * The kernel refuses the wait that would close a cycle of mutexes that inherit priority. glibc then
 * sleeps for good on a word of its own stack, and a register still points at the mutex or its kind.
 */
static uint64_t mutex_address(const struct futex_wait *wait)
{
    static const size_t offsets[] = {0, offsetof(struct glibc_mutex, kind)};
    if (!sleeps_on_own_word(wait))
        return wait->address;
    for (int number = 0; number < REGISTER_LIMIT; number++) {
        uint64_t pointer = registers_get(&wait->stack->thread->registers, number);
        array_for_each (offset, offsets)
            if (is_held_inheriting_mutex(wait->target, pointer - *offset))
                return pointer - *offset;
    }
    return wait->address;
}

bool glibc_read_mutex(const struct futex_wait *wait, struct waiter *waiter)
{
    struct glibc_mutex mutex;
    uint64_t address = mutex_address(wait);
    if (!target_read(wait->target, address, &mutex, sizeof mutex) ||
        (mutex.kind & ~(uint32_t)(MUTEX_TYPE_MASK | MUTEX_FLAG_MASK)))
        return false;
    bool word_names_owner = mutex.kind & (MUTEX_ROBUST | MUTEX_INHERITS_PRIORITY);
    uint32_t owner = word_names_owner ? mutex.lock & FUTEX_TID_MASK : mutex.lock ? mutex.owner : 0;
    if (owner > THREAD_ID_LIMIT || (!word_names_owner && wait->expected != LOCK_CONTENDED))
        return false;

    /* Without symbols, only a lock that names a live thread is taken for a mutex. */
    bool by_name = futex_wait_is_in(wait, "pthread_mutex_");
    bool fits_the_call = word_names_owner ? mutex.owner == owner : wait->operation == FUTEX_WAIT;
    bool by_shape = fits_the_call && mutex.users > 0 && mutex.users < THREAD_ID_LIMIT &&
                    target_thread_by_inner_id(wait->target, (pid_t)owner) &&
                    !futex_wait_is_in(wait, "lll_lock_wait_private");
    if (!by_name && !by_shape)
        return false;
    struct lock *lock = waiter_set_lock(waiter, wait, WAIT_MUTEX, "pthread mutex", address);
    owners_set(wait->target, (pid_t)owner, mutex.kind & MUTEX_PROCESS_SHARED, lock);
    /* The kernel passes on a robust mutex when its owner dies. */
    if ((mutex.kind & MUTEX_ROBUST) && lock->owner_state == OWNER_EXITED)
        lock->owner_state = OWNER_UNKNOWN;
    return true;
}

/* The lock is aligned to 8 bytes, and its count of readers starts at bit 3 of its first word. */
static uint64_t rwlock_address(const struct futex_wait *wait)
{
    if (wait->address % sizeof(uint64_t) != 0)
        return wait->address - offsetof(struct glibc_rwlock, writers_futex);
    if (wait->expected < ONE_READER)
        return wait->address - offsetof(struct glibc_rwlock, write_phase_futex);
    return wait->address;
}

bool glibc_read_rwlock(const struct futex_wait *wait, struct waiter *waiter)
{
    struct glibc_rwlock rwlock;
    uint64_t address = rwlock_address(wait);
    if (!futex_wait_is_in(wait, "pthread_rwlock_") ||
        !target_read(wait->target, address, &rwlock, sizeof rwlock) ||
        rwlock.writer > THREAD_ID_LIMIT)
        return false;
    struct lock *lock = waiter_set_lock(waiter, wait, WAIT_RWLOCK, "pthread rwlock", address);
    lock->shared = futex_wait_is_in(wait, "rdlock");
    owners_set(wait->target, (pid_t)rwlock.writer, rwlock.shared, lock);
    if (!(rwlock.readers & RWLOCK_WRITE_PHASE) && !rwlock.shared && !wait->target->forked)
        lock->readers = rwlock.readers / ONE_READER;
    return true;
}

enum { DESCRIPTOR_SIZE = 4096, DESCRIPTOR_FIELDS = 2048 };

/* The futex word is the id in the thread's descriptor, which the kernel clears when it exits. */
static const struct target_thread *joined_by_id(const struct futex_wait *wait)
{
    const struct target_thread *joined =
        target_thread_by_inner_id(wait->target, (pid_t)wait->expected);
    if (!joined || !joined->thread_pointer)
        return wait->operation == FUTEX_WAIT_BITSET ? joined : NULL;
    uint64_t distance = wait->address + DESCRIPTOR_SIZE - joined->thread_pointer;
    return distance < 2 * (uint64_t)DESCRIPTOR_SIZE ? joined : NULL;
}

/* From glibc 2.43 it is another word of the descriptor, which says whether it can be joined. */
static const struct target_thread *joined_by_descriptor(const struct futex_wait *wait)
{
    vector_for_each (thread, &wait->target->threads)
        if (thread != wait->stack->thread && thread->pthread &&
            wait->address - thread->pthread < DESCRIPTOR_FIELDS)
            return thread;
    return NULL;
}

bool glibc_read_join(const struct futex_wait *wait, struct waiter *waiter)
{
    if (wait->private || target_u32(wait->target, wait->address) != wait->expected)
        return false;
    const struct target_thread *joined = joined_by_descriptor(wait);
    if (!joined)
        joined = joined_by_id(wait);
    if (!joined)
        return false;
    struct lock *lock = waiter_set_lock(waiter, wait, WAIT_THREAD, "thread join", wait->address);
    lock->name = report_text(wait->report, slice_of(joined->name));
    lock->owner.id = joined->id;
    return true;
}

static const char *stream_name(const struct futex_wait *wait)
{
    struct target *target = wait->target;
    uint64_t file = target_u64(target, target_symbol(target_libc_module(target), "_IO_list_all"));
    for (unsigned seen = 0; file && seen < STREAM_LIMIT; seen++) {
        if (target_u64(target, file + FILE_LOCK) == wait->address)
            return futex_stream_name(wait, target_u32(target, file + FILE_DESCRIPTOR));
        file = target_u64(target, file + FILE_CHAIN);
    }
    return NULL;
}

bool glibc_read_stream_lock(const struct futex_wait *wait, struct waiter *waiter)
{
    struct glibc_stream_lock stream;
    if (wait->expected != LOCK_CONTENDED || wait->operation != FUTEX_WAIT ||
        futex_wait_is_in(wait, "syscall") ||
        !target_read(wait->target, wait->address, &stream, sizeof stream))
        return false;
    const struct target_thread *owner = target_thread_by_pointer(wait->target, stream.owner);
    const char *name = stream_name(wait);
    if (!name && !(owner && futex_wait_is_in(wait, "lll_lock_wait_private")))
        return false;
    struct lock *lock = waiter_set_lock(waiter, wait, WAIT_MUTEX, "stdio lock", wait->address);
    lock->name = name;
    lock->owner.id = owner ? owner->id : 0;
    /* A thread whose pointer is not known may be the owner. */
    if (!owner && stream.owner &&
        wait->target->threads_by_pointer.count == wait->target->threads.count)
        lock->owner_state = OWNER_EXITED;
    return true;
}
