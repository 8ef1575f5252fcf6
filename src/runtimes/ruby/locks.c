#include "runtimes/ruby/locks.h"

#include "runtimes/ruby/object.h"
#include "runtimes/ruby/pools.h"
#include "runtimes/ruby/receiver.h"

enum { MOST_LISTED_MUTEXES = 64, SCHEDULER_FRAMES = 8 };

/* rb_thread_t.status: a wait with a timeout is merely STOPPED. */
enum { STATUS_MASK = 3, STATUS_STOPPED = 1, STATUS_STOPPED_FOREVER = 2 };

static struct lock make_lock(struct ruby *ruby, enum wait_class class, const char *kind,
                             uint64_t address, const struct ruby_thread *owner)
{
    struct lock lock = lock_new(&ruby->workspace->report->arena, class, kind, address);
    lock.owner.id = owner ? ruby_thread_id(owner) : 0;
    return lock;
}

static struct lock vm_lock(struct ruby *ruby, const struct ruby_thread *source)
{
    return make_lock(ruby, WAIT_INTERPRETER, "Ruby VM lock", source->vm_lock,
                     source->vm_lock_holder);
}

static struct lock mutex_lock(struct ruby_state *state, uint64_t mutex)
{
    const struct map_entry *holder = map_find(&state->threads.mutex_holders, mutex);
    const struct map_entry *name = map_find(&state->threads.mutex_names, mutex);
    const struct ruby_fiber *fiber = ruby_fiber_holding(&state->ruby, &state->fibers, mutex);
    struct lock lock =
        make_lock(&state->ruby, WAIT_MUTEX, "Ruby Mutex", mutex, holder ? holder->pointer : NULL);
    lock.name = name ? name->pointer : NULL;
    if (fiber)
        lock.owner.id = (int64_t)fiber->address;
    return lock;
}

#define QUEUE_METHODS WORDS("pop", "shift", "deq", "push", "<<", "enq")

static const struct waitable {
    const char *type, *kind;
    enum wait_class class;
    const char *const *methods;
} waitables[] = {
    {"queue", "Queue", WAIT_QUEUE, QUEUE_METHODS},
    {"sized_queue", "SizedQueue", WAIT_QUEUE, QUEUE_METHODS},
    {"Thread::Queue", "Queue", WAIT_QUEUE, QUEUE_METHODS}, /* from 4.0 */
    {"Thread::SizedQueue", "SizedQueue", WAIT_QUEUE, QUEUE_METHODS},
    {"condvar", "ConditionVariable", WAIT_CONDITION, WORDS("wait")},
};

/* What a core method waits on. The frames inside it are the VM's, or a fiber scheduler's. */
static struct lock object_wait(struct ruby_state *state, const struct ruby_frames *frames,
                               size_t index)
{
    struct ruby *ruby = &state->ruby;
    const struct ruby_frame *frame = &frames->list.items[index];
    struct ruby_frames callers = {.list = {frames->list.items + index, frames->list.count - index}};
    array_for_each (row, waitables) {
        if (!ruby_frame_calls(frame, row->methods) ||
            !ruby_typed_data(ruby, frame->self, row->type))
            continue;
        struct lock lock = ruby_pool_wait(state, &callers);
        if (lock.kind)
            return lock;
        lock = make_lock(ruby, row->class, row->kind, frame->self, NULL);
        lock.name = ruby_name_receiver(ruby, &callers, frame->self);
        return lock;
    }
    uint64_t mutex = ruby_typed_data(ruby, frame->self, "mutex");
    if (!mutex || index == 0 || !ruby_frame_calls(frame - 1, WORDS("block")))
        return (struct lock){0};
    struct lock lock = mutex_lock(state, mutex);
    lock.name = lock.name ?: ruby_name_receiver(ruby, &callers, frame->self);
    return lock;
}

static struct lock find_object_wait(struct ruby_state *state, const struct ruby_frames *frames,
                                    size_t depth)
{
    struct lock lock = {0};
    for (size_t i = 0; !lock.kind && i < frames->list.count && i < depth; i++)
        if (frames->list.items[i].is_core)
            lock = object_wait(state, frames, i);
    return lock;
}

static struct lock find_wait(struct ruby_state *state, const struct ruby_thread *source)
{
    struct ruby *ruby = &state->ruby;
    /*
     * A thread says what it will wait for while it still runs. So that a lock which is changing
     * hands closes no cycle, it must have given up the VM lock and be asleep.
     */
    if (source->vm_lock_holder == source || (source->system && !source->system->syscall.name))
        return (struct lock){0};
    if (source->queued)
        return vm_lock(ruby, source);
    if (!ruby->threads_fit)
        return (struct lock){0};

    unsigned status =
        target_u8(ruby->target, source->address + ruby->at.thread_status) & STATUS_MASK;
    if (source->wanted_mutex && status == STATUS_STOPPED_FOREVER)
        return mutex_lock(state, source->wanted_mutex);
    if (status != STATUS_STOPPED && status != STATUS_STOPPED_FOREVER)
        return (struct lock){0};
    struct lock lock;
    if (source->joins) {
        lock = make_lock(ruby, WAIT_THREAD, "Ruby thread", source->joins->address, source->joins);
        lock.name = ruby_thread_name(ruby, source->joins);
    } else {
        lock = find_object_wait(state, &source->frames, 2); /* a condition sleeps in Mutex#sleep */
    }
    lock.timed = lock.kind && status == STATUS_STOPPED;
    return lock;
}

/* A thread lists the mutexes of all its fibers. */
static void list_mutexes(struct ruby_state *state, const struct ruby_thread *source,
                         struct thread *thread)
{
    struct ruby *ruby = &state->ruby;
    uint64_t mutex = ruby->threads_fit ? ruby_next_held_mutex(ruby, source, 0) : 0;
    for (int count = 0; mutex && count < MOST_LISTED_MUTEXES; count++) {
        const struct ruby_fiber *fiber = ruby_fiber_holding(ruby, &state->fibers, mutex);
        if ((fiber ? (int64_t)fiber->address : ruby_thread_id(source)) == thread->id)
            vector_append(&ruby->workspace->report->arena, &thread->holds,
                          mutex_lock(state, mutex));
        mutex = ruby_next_held_mutex(ruby, source, mutex);
    }
}

void ruby_describe_locks(struct ruby_state *state, const struct ruby_thread *source,
                         struct thread *thread)
{
    struct ruby *ruby = &state->ruby;
    if (source->vm_lock_holder == source)
        vector_append(&ruby->workspace->report->arena, &thread->holds, vm_lock(ruby, source));
    list_mutexes(state, source, thread);
    if (!thread->waits_for.kind)
        thread->waits_for = find_wait(state, source);
}

void ruby_describe_fiber_locks(struct ruby_state *state, const struct ruby_fiber *fiber,
                               struct thread *thread)
{
    list_mutexes(state, fiber->thread, thread);
    thread->waits_for = find_object_wait(state, &fiber->frames, SCHEDULER_FRAMES);
}
