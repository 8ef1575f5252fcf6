#include "runtimes/cpython/locks.h"

#include "base/debug.h"
#include "runtimes/cpython/claims.h"
#include "runtimes/cpython/names.h"
#include "runtimes/cpython/object.h"
#include "runtimes/cpython/waits.h"
#include "target/libc.h"

enum {
    ACQUIRE_STACK_BYTES = 1536, /* well past the frames from acquire() down to the futex */
};

enum futex_argument { FUTEX_WORD = 0, FUTEX_TIMEOUT = 3 };

static struct lock make_lock(struct cpython *python, enum wait_class class, const char *kind,
                             uint64_t address)
{
    return lock_new(&python->workspace->report->arena, class, kind, address);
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
            vector_append(&python->workspace->report->arena, &thread->holds, lock);
        /* The wait has a timeout, but only so as to ask the holder again. */
        if (waits)
            thread->waits_for = lock;
    }
}

static bool is_rlock(struct cpython *python, uint64_t object)
{
    return cpython_is(python, object, "_thread.RLock");
}

static bool is_simple_queue(struct cpython *python, uint64_t object)
{
    return cpython_is(python, object, "_queue.SimpleQueue");
}

/* A SimpleQueue begins as a lock does, with what its readers sleep on. */
static bool is_lock(struct cpython *python, uint64_t object)
{
    return is_rlock(python, object) || cpython_is(python, object, "_thread.lock") ||
           is_simple_queue(python, object);
}

static bool owns_semaphore(struct cpython *python, uint64_t object, uint64_t semaphore)
{
    return object % CPYTHON_WORD == 0 && object != 0 &&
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
    uint64_t object = cpython_word(python, futex - CPYTHON_WORD) - python->at.object_body;
    if (python->minor >= 13 && is_lock(python, object))
        return object;

    const struct registers *registers = &stack->thread->registers;
    for (int number = 0; number < REGISTER_LIMIT; number++)
        if (owns_semaphore(python, registers_get(registers, number), futex))
            return registers_get(registers, number);
    uint64_t sp = stack->frames.count ? stack->frames.items[0].sp : 0;
    for (uint64_t slot = sp; slot < sp + ACQUIRE_STACK_BYTES; slot += CPYTHON_WORD)
        if (owns_semaphore(python, cpython_word(python, slot), futex))
            return cpython_word(python, slot);
    return 0;
}

/* Only an RLock records its owner. */
static struct lock wait_for_lock(struct cpython_state *state, struct cpython_waiter waiter,
                                 uint64_t object)
{
    struct cpython *python = &state->python;
    struct lock lock;
    if (is_simple_queue(python, object)) {
        lock = make_lock(python, WAIT_QUEUE, "SimpleQueue", object);
    } else if (is_rlock(python, object)) {
        lock = make_lock(python, WAIT_MUTEX, "Python RLock", object);
        set_owner(&state->threads, &lock, cpython_body(python, object, 1));
    } else {
        lock = make_lock(python, WAIT_MUTEX, "Python Lock", object);
        cpython_find_claimant(state, waiter, object, &lock);
        cpython_find_reentry(state, waiter, object, &lock);
    }
    lock.name = cpython_name_object(python, waiter.frames, 0, object);
    return lock;
}

/* The interpreter waits for every thread that is no daemon, so the first will do. */
static struct lock wait_at_shutdown(struct cpython_state *state, struct cpython_waiter waiter)
{
    struct cpython *python = &state->python;
    vector_for_each (thread, &python->target->threads) {
        uint64_t object = cpython_thread_object(python, cpython_frames_of(&state->threads, thread));
        if (!object || thread->id == waiter.id || cpython_thread_is_daemon(python, object))
            continue;
        struct lock lock = make_lock(python, WAIT_THREAD, "Python thread", object);
        lock.name = cpython_thread_name(python, object);
        lock.owner.id = thread->id;
        return lock;
    }
    return (struct lock){0};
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
    lock.name = arena_string(&python->workspace->report->arena,
                             cpython_name(python, cpython_attribute(python, object, "name")));
    if (cpython_integer(python, cpython_attribute(python, object, "owner"), &ident, &negative))
        set_owner(threads, &lock, ident);
    return lock;
}

static struct lock find_wait(struct cpython_state *state, const struct stack *stack, uint64_t futex)
{
    struct cpython *python = &state->python;
    const struct cpython_threads *threads = &state->threads;
    const cpython_frames *frames = cpython_frames_of(threads, stack->thread);
    if (frames->count == 0)
        return (struct lock){0};
    const struct cpython_frame *caller = &frames->items[0];
    if (string_equals(caller->code->name, "acquire") &&
        cpython_is(python, cpython_self(python, caller), "_ModuleLock"))
        return wait_for_import(python, threads, cpython_self(python, caller));
    if (frames->count > 1 && cpython_frame_is(caller, "threading.py", "_wait_for_tstate_lock"))
        caller++;
    if (cpython_frame_is(caller, "threading.py", "join"))
        return wait_for_thread(python, threads, caller);
    struct cpython_waiter waiter = {stack->thread->id, frames};
    if (cpython_frame_is(caller, "threading.py", "_shutdown"))
        return wait_at_shutdown(state, waiter);

    uint64_t object = find_lock(python, stack, futex);
    if (cpython_frame_is(caller, "threading.py", "wait") &&
        object == cpython_local(python, caller, "waiter"))
        return cpython_object_wait(state, waiter);
    return object ? wait_for_lock(state, waiter, object) : (struct lock){0};
}

void cpython_describe_locks(struct cpython_state *state, const struct stack *stack,
                            struct thread *thread)
{
    const struct syscall *call = &stack->thread->syscall;
    uint64_t futex = string_equals(call->name, "futex") ? call->arguments[FUTEX_WORD] : 0;
    describe_gils(&state->python, &state->threads, stack->thread, futex, thread);
    if (futex && !thread->waits_for.kind) {
        thread->waits_for = find_wait(state, stack, futex);
        thread->waits_for.timed = thread->waits_for.kind && call->arguments[FUTEX_TIMEOUT];
    }
}
