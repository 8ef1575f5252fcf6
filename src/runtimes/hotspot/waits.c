#include "runtimes/hotspot/waits.h"

#include "base/debug.h"
#include "runtimes/futex/futex.h"
#include "runtimes/hotspot/chunk.h"
#include "runtimes/hotspot/object.h"
#include "runtimes/hotspot/pools.h"
#include "runtimes/hotspot/roots.h"
#include "runtimes/hotspot/virtual.h"

enum {
    ANONYMOUS_OWNER = 1,
    LOCK_STACK_LIMIT = 64,
    CALL_DEPTH = 16,         /* Java frames, from a wait up to what the program called */
    INITIALIZER_WORDS = 512, /* of stack, from a wait up to the frame with the class */
    VM_MONITOR_SIZE = 128,
};

static struct lock lock_on(struct vm *vm, enum wait_class wait_class, const char *kind,
                           uint64_t object)
{
    struct arena *arena = &vm->report->arena;
    const struct java_class *class = object_class(vm, object);
    const struct java_class *mirrored = object_mirrored_class(vm, object);
    struct lock lock = lock_new(arena, wait_class, kind, object);
    if (class)
        lock.name = mirrored ? arena_format(arena, "%s.class", mirrored->name) : class->name;
    return lock;
}

static uint32_t thread_status(struct vm *vm, uint64_t object)
{
    return thread_object_is_virtual(vm, object) ? virtual_thread_state(vm, object).status
                                                : thread_object_status(vm, object);
}

/* LockStack::_top is an offset from the thread. */
static bool has_on_lock_stack(const struct vm *vm, const struct java_thread *thread,
                              uint64_t object)
{
    const typeof(vm->layout.thread) *layout = &vm->layout.thread;
    uint64_t stack = thread->address + layout->lock_stack.value;
    uint64_t top = thread->address + vm_field(vm, stack, layout->lock_stack_top);
    uint64_t slot = stack + layout->lock_stack_base.value;
    for (int i = 0; i < LOCK_STACK_LIMIT && slot < top; i++, slot += VM_WORD)
        if (vm_word(vm, slot, 0) == object)
            return true;
    return false;
}

static int64_t find_suspended_locker(struct vm *vm, uint64_t object)
{
    virtual_threads_read(vm);
    vector_for_each (thread, &vm->now.virtual_threads)
        if (chunk_has_locked(vm, *thread, object))
            return (int64_t)*thread;
    return 0;
}

/*
 * A thread that took a lock before it was contended is not named in the monitor. Then the monitor
 * has the address of a record on that thread's stack, or the object is on the thread's lock stack.
 */
static int64_t find_monitor_owner(struct vm *vm, uint64_t monitor)
{
    const struct vm_layout *layout = &vm->layout;
    uint64_t owner = vm_field(vm, monitor, layout->monitor.owner);
    uint64_t object = object_from_root(vm, monitor, layout->monitor.object);
    bool anonymous = owner == ANONYMOUS_OWNER;
    uint64_t record = anonymous ? vm_field(vm, monitor, layout->monitor.stack_locker) : owner;
    if (!owner)
        return 0;
    if (java_thread_at(vm, owner))
        return java_thread_at(vm, owner)->id;

    vector_for_each (item, &vm->now.threads) {
        const struct java_thread *thread = *item;
        if ((record >= thread->stack_start && record < thread->stack_end) ||
            (anonymous ? has_on_lock_stack(vm, thread, object)
                       : owner == vm_field(vm, thread->address, layout->thread.owner_id)))
            return thread->id;
    }
    if (anonymous)
        return object ? find_suspended_locker(vm, object) : 0;
    return (int64_t)virtual_thread_with_id(vm, owner);
}

/* Its id in the report, or 0. */
static int64_t monitor_owner(struct vm *vm, uint64_t monitor)
{
    bool added;
    struct map_entry *entry = map_insert(&vm->now.monitor_owners, monitor, &added);
    if (added)
        entry->index = (size_t)find_monitor_owner(vm, monitor);
    return (int64_t)entry->index;
}

static struct lock monitor_wait(struct vm *vm, uint64_t monitor)
{
    struct lock lock = lock_on(vm, WAIT_MUTEX, "Java monitor",
                               object_from_root(vm, monitor, vm->layout.monitor.object));
    lock.owner.id = monitor_owner(vm, monitor);
    return lock;
}

static bool is_inside(const struct thread *thread, const char *function, size_t depth)
{
    vector_for_each (frame, &thread->frames) {
        if (frame->language != LANGUAGE_JAVA)
            continue;
        if (depth-- == 0)
            break;
        if (string_starts_with(frame->function, function))
            return true;
    }
    return false;
}

static bool class_has_init_lock(struct vm *vm, const struct java_class *class, uint64_t lock)
{
    uint64_t mirror = class_mirror(vm, class);
    uint64_t end = MIN(object_end(vm, mirror), mirror + KIB);
    for (uint64_t slot = mirror + VM_WORD; slot < end; slot += sizeof(uint32_t))
        if (object_referenced_at(vm, slot) == lock)
            return true;
    return false;
}

/* JDK 20 to 22 wait on a monitor of the VM's own, named just before the initializing thread. */
static bool class_has_init_monitor(struct vm *vm, uint64_t klass, uint64_t futex)
{
    uint64_t monitor = vm_word(vm, klass + vm->layout.klass.initializing_thread.value - VM_WORD, 0);
    return futex - monitor < VM_MONITOR_SIZE;
}

/*
 * The VM does not export which class a thread waits for. But the frames in which it waits hold the
 * class, and the class leads to what it waits on: an object, or else a futex.
 */
static struct lock initialization_wait(struct vm *vm, const struct stack *stack, uint64_t object,
                                       uint64_t futex)
{
    for (int i = 0; stack->frames.count && i < INITIALIZER_WORDS; i++) {
        uint64_t klass = vm_word(vm, stack->frames.items[0].sp, i);
        if (vm_field(vm, klass, vm->layout.klass.state) != vm->layout.klass.initializing.value)
            continue;
        const struct java_thread *owner =
            java_thread_at(vm, vm_field(vm, klass, vm->layout.klass.initializing_thread));
        const struct java_class *class = owner ? java_class_at(vm, klass) : NULL;
        if (class && (object ? class_has_init_lock(vm, class, object)
                             : class_has_init_monitor(vm, klass, futex))) {
            struct lock lock =
                lock_new(&vm->report->arena, WAIT_ONCE, "class initialization", object ?: klass);
            lock.name = class->name;
            lock.owner.id = owner->id;
            return lock;
        }
    }
    return (struct lock){0};
}

static struct lock join_wait(struct vm *vm, uint64_t joined)
{
    struct lock lock =
        lock_on(vm, thread_object_is_virtual(vm, joined) ? WAIT_TASK : WAIT_THREAD, "join", joined);
    lock.name = thread_object_name(vm, joined);
    lock.owner.id = thread_object_id(vm, joined);
    return lock;
}

static struct lock notification_wait(struct vm *vm, const struct stack *stack,
                                     const struct thread *thread, uint64_t monitor)
{
    uint64_t object = object_from_root(vm, monitor, vm->layout.monitor.object);
    if (stack->thread && !is_inside(thread, "java.lang.Object.wait", 1))
        return initialization_wait(vm, stack, object, 0);
    /* Joining itself is how a server's main thread stays alive, and is no deadlock. */
    const struct java_thread *joined = java_thread_of_object(vm, object);
    if (joined && joined->id != thread->id &&
        is_inside(thread, "java.lang.Thread.join", CALL_DEPTH))
        return join_wait(vm, object);
    return lock_on(vm, WAIT_CONDITION, "condition", object);
}

/* A virtual thread's end is a latch, which does not know whose it is. */
static struct lock virtual_join_wait(struct vm *vm, uint64_t waiter, uint64_t blocker)
{
    AUTO_VECTOR address_list roots = thread_roots(vm, waiter);
    vector_for_each (root, &roots)
        if (object_reference(vm, object_reference(vm, *root, "termination"), "sync") == blocker)
            return join_wait(vm, *root);
    return lock_on(vm, WAIT_TASK, "join", blocker);
}

/* Most of these park on a condition or a `Sync`, so only the frames tell which it is. */
static const struct synchronizer {
    enum wait_class class;
    const char *kind;
    const char *const *methods;
} synchronizers[] = {
    {WAIT_QUEUE, "queue",
     WORDS("BlockingQueue.", "BlockingDeque.", "SynchronousQueue.", "TransferQueue.", "DelayQueue.",
           "DelayedWorkQueue.")},
    {WAIT_FUTURE, "future",
     WORDS("FutureTask.awaitDone", "CompletableFuture$Signaller.block", "ForkJoinTask.awaitDone")},
    {WAIT_EVENT, "latch", WORDS("CountDownLatch.await")},
    {WAIT_SEMAPHORE, "semaphore", WORDS("Semaphore.acquire", "Semaphore.tryAcquire")},
    {WAIT_COLLECTIVE, "barrier", WORDS("CyclicBarrier.", "Phaser.")},
};

static const struct synchronizer *find_synchronizer(const struct thread *thread)
{
    vector_for_each (frame, &thread->frames) {
        if (frame->language != LANGUAGE_JAVA)
            continue;
        if (!is_name_of_jdk(frame->function))
            break;
        array_for_each (row, synchronizers)
            if (slice_contains_any(slice_of(frame->function), row->methods))
                return row;
    }
    return NULL;
}

static bool runs_the_program(const struct thread *thread)
{
    vector_for_each (frame, &thread->frames)
        if (frame->language == LANGUAGE_JAVA && !is_name_of_jdk(frame->function))
            return true;
    return false;
}

static struct lock synchronizer_wait(struct vm *vm, const struct thread *thread, uint64_t waiter,
                                     uint64_t blocker)
{
    const struct synchronizer *row = find_synchronizer(thread);
    if (!row)
        return lock_on(vm, WAIT_CONDITION, "condition", blocker);
    struct lock lock =
        row->class == WAIT_FUTURE ? executor_wait(vm, waiter, thread, blocker) : (struct lock){0};
    if (lock.kind)
        return lock;
    lock = lock_new(&vm->report->arena, row->class, row->kind, blocker);
    if (lock.class == WAIT_FUTURE)
        lock.owner.id = thread_object_id(vm, object_reference(vm, blocker, "runner"));
    return lock;
}

/* A lock that is free goes to the first in its queue, and the others sleep until that has run. */
static void set_successor(struct vm *vm, uint64_t blocker, struct lock *lock)
{
    uint64_t first = object_reference(vm, object_reference(vm, blocker, "head"), "next");
    uint64_t successor = object_reference(vm, first, "waiter");
    if (!thread_object_is_virtual(vm, successor) || !virtual_thread_state(vm, successor).ready)
        return;
    debug("owner",
          "%s %s is free, and is taken to be the virtual thread's that has been woken for it",
          lock->kind, lock->id);
    lock->owner.id = thread_object_id(vm, successor);
    lock->basis = BASIS_INFERRED;
}

/* The blocker is the lock's inner `Sync`. The kind is NULL if it is no lock. */
static struct lock lock_wait(struct vm *vm, const struct thread *thread, uint64_t blocker)
{
    uint64_t holder = object_reference(vm, blocker, "exclusiveOwnerThread");
    struct lock lock = lock_on(vm, WAIT_MUTEX, "Java lock", blocker);
    /* Of the readers that keep a writer out, a read-write lock knows only the first. */
    if (!holder && is_inside(thread, "java.util.concurrent.locks.ReentrantReadWriteLock$WriteLock.",
                             CALL_DEPTH)) {
        holder = object_reference(vm, blocker, "firstReader");
        lock.readers = holder != 0;
    }
    if (!holder &&
        !(object_field(vm, blocker, "exclusiveOwnerThread") && string_contains(lock.name, "Lock$")))
        return (struct lock){0};
    if (string_contains(lock.name, "ReadWriteLock$"))
        lock.class = WAIT_RWLOCK;
    lock.owner.id = thread_object_id(vm, holder);
    if (!holder)
        set_successor(vm, blocker, &lock);
    else if (!lock.owner.id && thread_status(vm, holder) == JAVA_TERMINATED)
        lock.owner_state = OWNER_EXITED;
    return lock;
}

static struct lock parked_wait(struct vm *vm, const struct thread *thread, uint64_t waiter)
{
    uint64_t blocker = object_reference(vm, waiter, "parkBlocker");
    if (!blocker)
        return (struct lock){0};
    if (is_inside(thread, "java.lang.VirtualThread.join", CALL_DEPTH))
        return virtual_join_wait(vm, waiter, blocker);
    struct lock lock = lock_wait(vm, thread, blocker);
    if (!lock.kind)
        lock = synchronizer_wait(vm, thread, waiter, blocker);
    if (lock.class != WAIT_EXECUTOR && runs_the_program(thread))
        lock.name = name_from_roots(vm, waiter, &thread->frames, blocker) ?: lock.name;
    return lock;
}

static void set_wait(struct vm *vm, struct thread *thread, uint64_t waiter, struct lock lock)
{
    if (!lock.kind)
        return;
    struct lock pool =
        lock_can_be_held(&lock) || lock.owner.id ? (struct lock){0} : pool_wait(vm, waiter, thread);
    thread->waits_for = pool.kind ? pool : lock;
    thread->waits_for.timed = thread_status(vm, waiter) & JAVA_TIMED_WAITING;
}

void java_waits_describe(struct vm *vm, const struct stack *stack, const struct java_thread *java,
                         struct thread *thread)
{
    uint64_t platform = java_thread_object(vm, java), mounted = virtual_thread_on(vm, java);
    uint64_t pending = vm_field(vm, java->address, vm->layout.thread.pending_monitor);
    uint64_t waiting = vm_field(vm, java->address, vm->layout.thread.waiting_monitor);
    struct futex_wait futex;

    /* For a moment at each end of a wait, a thread both has the monitor and is said to want it. */
    if ((pending || waiting) && monitor_owner(vm, pending ?: waiting) == java->id)
        return;

    /* Once notified, a thread in Object.wait is blocked until it has the monitor back. */
    if (pending || (waiting && thread_status(vm, platform) & JAVA_BLOCKED))
        set_wait(vm, thread, platform, monitor_wait(vm, pending ?: waiting));
    else if (waiting)
        set_wait(vm, thread, platform, notification_wait(vm, stack, thread, waiting));
    else if (thread_status(vm, mounted ?: platform) & JAVA_PARKED)
        set_wait(vm, thread, mounted ?: platform, parked_wait(vm, thread, mounted ?: platform));
    else if (vm->layout.klass.linking.present && futex_wait_read(vm->workspace, stack, &futex))
        set_wait(vm, thread, platform, initialization_wait(vm, stack, 0, futex.address));
}

/* Sleeping and a socket's reading park without a blocker. */
static struct lock virtual_parked_wait(struct vm *vm, const struct thread *thread, uint64_t waiter)
{
    if (is_inside(thread, "java.lang.VirtualThread.sleep", CALL_DEPTH))
        return (struct lock){WAIT_SLEEP, "timer", .basis = BASIS_READ};
    if (!is_inside(thread, "sun.nio.ch.Poller.", CALL_DEPTH))
        return parked_wait(vm, thread, waiter);

    bool accepts = is_inside(thread, "sun.nio.ch.NioSocketImpl.accept", CALL_DEPTH) ||
                   is_inside(thread, "sun.nio.ch.ServerSocketChannelImpl.", CALL_DEPTH);
    struct lock lock = {accepts ? WAIT_CONNECTION : WAIT_SOCKET, "socket", .basis = BASIS_READ};
    AUTO_VECTOR address_list roots = thread_roots(vm, waiter);
    vector_for_each (root, &roots) {
        uint64_t descriptor = object_reference(vm, *root, "fd");
        if (!lock.descriptor.known && object_is(vm, descriptor, "java.io.FileDescriptor"))
            lock.descriptor = KNOWN(object_int(vm, descriptor, "fd"));
    }
    return lock;
}

void virtual_waits_describe(struct vm *vm, const struct stack *stack, struct thread *thread)
{
    uint64_t waiter = stack->task;
    struct virtual_state state = virtual_thread_state(vm, waiter);
    bool on_monitor = !state.ready && !(state.status & (JAVA_PARKED | JAVA_RUNNABLE));
    uint64_t monitor = on_monitor ? virtual_thread_monitor(vm, waiter) : 0;
    if (state.ready)
        thread->waits_for = carrier_wait(vm, waiter);
    else if (state.status & JAVA_PARKED)
        set_wait(vm, thread, waiter, virtual_parked_wait(vm, thread, waiter));
    else if (monitor && state.status & JAVA_BLOCKED)
        set_wait(vm, thread, waiter, monitor_wait(vm, monitor));
    else if (monitor)
        set_wait(vm, thread, waiter, notification_wait(vm, stack, thread, monitor));
}
