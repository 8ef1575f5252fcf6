#include "runtimes/hotspot/waits.h"

#include "runtimes/hotspot/object.h"

enum {
    ANONYMOUS_OWNER = 1,
    LOCK_STACK_LIMIT = 64,
    CALL_DEPTH = 8,          /* Java frames, from a wait up to what the program called */
    INITIALIZER_WORDS = 512, /* of stack, from a wait up to the frame with the class */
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

/*
 * A thread that took a lock before it was contended is not named in the monitor. Then the monitor
 * has the address of a record on that thread's stack, or the object is on the thread's lock stack.
 */
static const struct java_thread *find_monitor_owner(struct vm *vm, uint64_t monitor)
{
    const struct vm_layout *layout = &vm->layout;
    uint64_t owner = vm_field(vm, monitor, layout->monitor.owner);
    uint64_t object = object_from_root(vm, monitor, layout->monitor.object);
    bool anonymous = owner == ANONYMOUS_OWNER;
    uint64_t record = anonymous ? vm_field(vm, monitor, layout->monitor.stack_locker) : owner;
    if (!owner || java_thread_at(vm, owner))
        return java_thread_at(vm, owner);
    vector_for_each (item, &vm->now.threads) {
        const struct java_thread *thread = *item;
        if ((record >= thread->stack_start && record < thread->stack_end) ||
            (anonymous ? has_on_lock_stack(vm, thread, object)
                       : owner == vm_field(vm, thread->address, layout->thread.owner_id)))
            return thread;
    }
    return NULL;
}

static const struct java_thread *monitor_owner(struct vm *vm, uint64_t monitor)
{
    bool added;
    struct map_entry *entry = map_insert(&vm->now.monitor_owners, monitor, &added);
    if (added)
        entry->pointer = (void *)find_monitor_owner(vm, monitor);
    return entry->pointer;
}

static struct lock monitor_wait(struct vm *vm, uint64_t monitor)
{
    const struct java_thread *owner = monitor_owner(vm, monitor);
    struct lock lock = lock_on(vm, WAIT_MUTEX, "Java monitor",
                               object_from_root(vm, monitor, vm->layout.monitor.object));
    lock.owner.id = owner ? owner->id : 0;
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
    /* The mirror is behind a handle from JDK 10, before the other roots were. */
    uint64_t mirror = object_from_root(vm, class->address, vm->layout.klass.mirror);
    if (object_mirrored_class(vm, mirror) != class)
        mirror = vm_word(vm, mirror, 0);
    uint64_t end = MIN(object_end(vm, mirror), mirror + KIB);
    for (uint64_t slot = mirror + VM_WORD; slot < end; slot += sizeof(uint32_t))
        if (object_referenced_at(vm, slot) == lock)
            return true;
    return false;
}

/*
 * The VM does not export which class a thread waits for. But the frames in which it waits hold the
 * class, and the class's mirror holds the object that it waits on.
 */
static struct lock initialization_wait(struct vm *vm, const struct stack *stack, uint64_t object)
{
    for (int i = 0; stack->frames.count && i < INITIALIZER_WORDS; i++) {
        uint64_t klass = vm_word(vm, stack->frames.items[0].sp, i);
        if (vm_field(vm, klass, vm->layout.klass.state) != vm->layout.klass.initializing.value)
            continue;
        const struct java_thread *owner =
            java_thread_at(vm, vm_field(vm, klass, vm->layout.klass.initializing_thread));
        const struct java_class *class = owner ? java_class_at(vm, klass) : NULL;
        if (class && class_has_init_lock(vm, class, object)) {
            struct lock lock = lock_on(vm, WAIT_ONCE, "class initialization", object);
            lock.name = class->name;
            lock.owner.id = owner->id;
            return lock;
        }
    }
    return (struct lock){0};
}

static struct lock notification_wait(struct vm *vm, const struct stack *stack,
                                     const struct thread *thread, uint64_t monitor)
{
    uint64_t object = object_from_root(vm, monitor, vm->layout.monitor.object);
    if (!is_inside(thread, "java.lang.Object.wait", 1))
        return initialization_wait(vm, stack, object);
    const struct java_thread *joined = java_thread_of_object(vm, object);
    if (!joined || !is_inside(thread, "java.lang.Thread.join", CALL_DEPTH))
        return lock_on(vm, WAIT_CONDITION, "condition", object);
    struct lock lock = lock_on(vm, WAIT_THREAD, "join", object);
    lock.name = thread_object_name(vm, object);
    lock.owner.id = joined->id;
    return lock;
}

/* The blocker of a parked thread is the inner `Sync` of a lock, or a condition, a future, ... */
static struct lock parked_wait(struct vm *vm, const struct thread *thread, uint64_t blocker)
{
    bool ownable = object_field(vm, blocker, "exclusiveOwnerThread");
    uint64_t holder = object_reference(vm, blocker, "exclusiveOwnerThread");
    struct lock lock = lock_on(vm, WAIT_CONDITION, "condition", blocker);
    /* Of the readers that keep a writer out, a read-write lock knows only the first. */
    if (!holder && is_inside(thread, "java.util.concurrent.locks.ReentrantReadWriteLock$WriteLock.",
                             CALL_DEPTH)) {
        holder = object_reference(vm, blocker, "firstReader");
        lock.readers = holder != 0;
    }
    if (holder || (ownable && string_contains(lock.name, "Lock$"))) {
        lock.class = string_contains(lock.name, "ReadWriteLock$") ? WAIT_RWLOCK : WAIT_MUTEX;
        lock.kind = "Java lock";
    }
    const struct java_thread *owner = java_thread_of_object(vm, holder);
    if (owner)
        lock.owner.id = owner->id;
    else if (thread_object_status(vm, holder) == JAVA_TERMINATED)
        lock.owner_state = OWNER_EXITED;
    return lock;
}

void java_waits_describe(struct vm *vm, const struct stack *stack, const struct java_thread *java,
                         struct thread *thread)
{
    uint64_t object = java_thread_object(vm, java);
    uint32_t status = thread_object_status(vm, object);
    uint64_t pending = vm_field(vm, java->address, vm->layout.thread.pending_monitor);
    uint64_t waiting = vm_field(vm, java->address, vm->layout.thread.waiting_monitor);
    uint64_t blocker = status & JAVA_PARKED ? object_reference(vm, object, "parkBlocker") : 0;

    /* For a moment at each end of a wait, a thread both has the monitor and is said to want it. */
    if ((pending || waiting) && monitor_owner(vm, pending ?: waiting) == java)
        return;

    struct lock lock = {0};
    /* Once notified, a thread in Object.wait is blocked until it has the monitor back. */
    if (pending || (waiting && status & JAVA_BLOCKED))
        lock = monitor_wait(vm, pending ?: waiting);
    else if (waiting)
        lock = notification_wait(vm, stack, thread, waiting);
    else if (blocker)
        lock = parked_wait(vm, thread, blocker);
    if (lock.kind) {
        lock.timed = status & JAVA_TIMED_WAITING;
        thread->waits_for = lock;
    }
}
