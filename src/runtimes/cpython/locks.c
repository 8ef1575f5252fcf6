#include "runtimes/cpython/locks.h"

#include "base/debug.h"
#include "runtimes/cpython/object.h"
#include "target/libc.h"

enum {
    WORD = sizeof(uint64_t),
    ACQUIRE_STACK_BYTES = 1536, /* well past the frames from acquire() down to the futex */
    FRAMES_FOR_NAMES = 4,
};

enum futex_argument { FUTEX_WORD = 0, FUTEX_TIMEOUT = 3 };

static struct lock make_lock(struct cpython *python, enum wait_class class, const char *kind,
                             uint64_t address)
{
    return lock_new(&python->inspection->report->arena, class, kind, address);
}

static void set_owner(const struct cpython_threads *threads, struct lock *lock, uint64_t ident)
{
    const struct target_thread *owner = cpython_thread_by_ident(threads, ident);
    if (owner)
        lock->owner.id = owner->id;
    if (owner || !ident || !threads->all_identified)
        return;
    lock->owner_state = OWNER_EXITED;
    if (threads->target->forked) {
        debug("owner", "the owner of %s %s is taken to have stayed behind at the fork: it is gone",
              lock->kind, lock->id);
        lock->owner_state = OWNER_LOST_IN_FORK;
        lock->basis = BASIS_INFERRED;
    }
}

static void describe_gils(struct cpython *python, const struct cpython_threads *threads,
                          const struct target_thread *system, uint64_t futex, struct thread *thread)
{
    vector_for_each (gil, &threads->gils) {
        bool holds = cpython_thread_by_ident(threads, gil->holder) == system;
        bool waits = futex - (gil->address + python->at.gil_condition) <
                     target_libc_abi(python->target)->condition_size;
        if (!holds && !waits)
            continue;
        struct lock lock = make_lock(python, WAIT_INTERPRETER, "GIL", gil->address);
        set_owner(threads, &lock, gil->holder);
        if (holds)
            vector_append(&python->inspection->report->arena, &thread->holds, lock);
        /* The wait has a timeout, but only so as to ask the holder again. */
        if (waits)
            thread->waits_for = lock;
    }
}

static bool is_rlock(struct cpython *python, uint64_t object)
{
    return cpython_is(python, object, "_thread.RLock");
}

static bool is_lock(struct cpython *python, uint64_t object)
{
    return is_rlock(python, object) || cpython_is(python, object, "_thread.lock");
}

static bool owns_semaphore(struct cpython *python, uint64_t object, uint64_t semaphore)
{
    return object % WORD == 0 && object != 0 &&
           cpython_word(python, object + python->at.object_body) == semaphore &&
           is_lock(python, object);
}

/*
 * The lock object behind a futex. A PyMutex parks its waiter on a semaphore that follows the
 * mutex's address. An older lock points to its semaphore, with no way back; but acquire() needs
 * the object afterwards, so it is in a register or was saved on the stack.
 */
static uint64_t find_lock(struct cpython *python, const struct stack *stack, uint64_t futex)
{
    uint64_t object = cpython_word(python, futex - WORD) - python->at.object_body;
    if (python->minor >= 13 && is_lock(python, object))
        return object;

    const struct registers *registers = &stack->thread->registers;
    for (int number = 0; number < REGISTER_LIMIT; number++)
        if (owns_semaphore(python, registers_get(registers, number), futex))
            return registers_get(registers, number);
    uint64_t sp = stack->frames.count ? stack->frames.items[0].sp : 0;
    for (uint64_t slot = sp; slot < sp + ACQUIRE_STACK_BYTES; slot += WORD)
        if (owns_semaphore(python, cpython_word(python, slot), futex))
            return cpython_word(python, slot);
    return 0;
}

static const char *name_among(const cpython_bindings *bindings, uint64_t object)
{
    vector_for_each (binding, bindings)
        if (binding->value == object)
            return binding->name;
    return NULL;
}

/* A global or an attribute says more than a local, which may be some helper's parameter. */
static const char *name_in_frame(struct cpython *python, const struct cpython_frame *frame,
                                 uint64_t object, const char **local_name)
{
    AUTO_VECTOR cpython_bindings globals = cpython_dict_bindings(
        python, cpython_word(python, frame->address + python->at.frame_globals));
    const char *name = name_among(&globals, object);
    if (name)
        return name;

    AUTO_VECTOR cpython_bindings locals = cpython_locals(python, frame);
    vector_for_each (local, &locals) {
        AUTO_VECTOR cpython_bindings attributes = cpython_attributes(python, local->value);
        name = name_among(&attributes, object);
        if (name)
            return arena_format(&python->scratch, "%s.%s",
                                cpython_type_of(python, local->value)->name ?: local->name, name);
    }
    *local_name = *local_name ?: name_among(&locals, object);
    return NULL;
}

static const char *name_lock(struct cpython *python, const cpython_frames *frames, uint64_t object)
{
    bool is_new;
    struct map_entry *entry = map_insert(&python->lock_names, object, &is_new);
    if (is_new) {
        const char *name = NULL, *local_name = NULL;
        for (size_t i = 0; !name && i < frames->count && i < FRAMES_FOR_NAMES; i++)
            name = name_in_frame(python, &frames->items[i], object, &local_name);
        entry->pointer = arena_string(&python->inspection->report->arena, name ?: local_name);
    }
    return entry->pointer;
}

/* Any thread may release a plain Lock, so only an RLock has an owner. */
static struct lock wait_for_lock(struct cpython *python, const struct cpython_threads *threads,
                                 const struct stack *stack, uint64_t futex)
{
    const cpython_frames *frames = cpython_frames_of(threads, stack->thread);
    uint64_t object = find_lock(python, stack, futex);
    bool reentrant = is_rlock(python, object);
    /* A Condition sleeps on a private Lock, which would mean nothing to the reader. */
    if (!object || (!reentrant && cpython_frame_is_threading(&frames->items[0], "wait")))
        return (struct lock){0};
    struct lock lock =
        make_lock(python, WAIT_MUTEX, reentrant ? "Python RLock" : "Python Lock", object);
    lock.name = name_lock(python, frames, object);
    if (reentrant)
        set_owner(threads, &lock, cpython_word(python, object + python->at.object_body + WORD));
    return lock;
}

/*
 * A pthread_t is soon reused, so the owner must be the main thread or be running this very Thread.
 */
static struct lock wait_for_thread(struct cpython *python, const struct cpython_threads *threads,
                                   const struct cpython_frame *join)
{
    uint64_t object = cpython_self(python, join), ident;
    bool negative;
    struct lock lock = make_lock(python, WAIT_THREAD, "Python thread", object);
    lock.name = cpython_thread_name(python, object);
    if (cpython_integer(python, cpython_attribute(python, object, "_ident"), &ident, &negative)) {
        const struct target_thread *owner = cpython_thread_by_ident(threads, ident);
        if (owner && (cpython_is(python, object, "_MainThread") ||
                      cpython_thread_object(python, cpython_frames_of(threads, owner)) == object))
            lock.owner.id = owner->id;
    }
    return lock;
}

/* importlib has a lock for each module, which the thread that runs the module's code holds. */
static struct lock wait_for_import(struct cpython *python, const struct cpython_threads *threads,
                                   uint64_t object)
{
    uint64_t ident;
    bool negative;
    struct lock lock = make_lock(python, WAIT_ONCE, "import lock", object);
    lock.name = arena_string(&python->inspection->report->arena,
                             cpython_name(python, cpython_attribute(python, object, "name")));
    if (cpython_integer(python, cpython_attribute(python, object, "owner"), &ident, &negative))
        set_owner(threads, &lock, ident);
    return lock;
}

static struct lock find_wait(struct cpython *python, const struct cpython_threads *threads,
                             const struct stack *stack, uint64_t futex)
{
    const cpython_frames *frames = cpython_frames_of(threads, stack->thread);
    if (frames->count == 0)
        return (struct lock){0};
    const struct cpython_frame *caller = &frames->items[0];
    if (string_equals(caller->code->name, "acquire") &&
        cpython_is(python, cpython_self(python, caller), "_ModuleLock"))
        return wait_for_import(python, threads, cpython_self(python, caller));
    if (frames->count > 1 && cpython_frame_is_threading(caller, "_wait_for_tstate_lock"))
        caller++;
    return cpython_frame_is_threading(caller, "join")
               ? wait_for_thread(python, threads, caller)
               : wait_for_lock(python, threads, stack, futex);
}

void cpython_describe_locks(struct cpython *python, const struct cpython_threads *threads,
                            const struct stack *stack, struct thread *thread)
{
    const struct syscall *call = &stack->thread->syscall;
    uint64_t futex = string_equals(call->name, "futex") ? call->arguments[FUTEX_WORD] : 0;
    describe_gils(python, threads, stack->thread, futex, thread);
    if (futex && !thread->waits_for.kind) {
        thread->waits_for = find_wait(python, threads, stack, futex);
        thread->waits_for.timed = thread->waits_for.kind && call->arguments[FUTEX_TIMEOUT];
    }
}
