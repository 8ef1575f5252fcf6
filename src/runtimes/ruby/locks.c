#include "runtimes/ruby/locks.h"

enum { MOST_LISTED_MUTEXES = 64 };

/* rb_thread_t.status: a wait with a timeout is merely STOPPED. */
enum { STATUS_MASK = 3, STATUS_STOPPED = 1, STATUS_STOPPED_FOREVER = 2 };

static struct lock make_lock(struct ruby *ruby, enum wait_class class, const char *kind,
                             uint64_t address, const struct ruby_thread *owner)
{
    struct lock lock = lock_new(&ruby->inspection->report->arena, class, kind, address);
    lock.owner.id = owner ? ruby_thread_id(owner) : 0;
    return lock;
}

static struct lock vm_lock(struct ruby *ruby, const struct ruby_thread *source)
{
    return make_lock(ruby, WAIT_INTERPRETER, "Ruby VM lock", source->vm_lock,
                     source->vm_lock_holder);
}

static struct lock mutex_lock(struct ruby *ruby, const struct ruby_threads *threads, uint64_t mutex)
{
    const struct map_entry *holder = map_find(&threads->mutex_holders, mutex);
    const struct map_entry *name = map_find(&threads->mutex_names, mutex);
    struct lock lock =
        make_lock(ruby, WAIT_MUTEX, "Ruby Mutex", mutex, holder ? holder->pointer : NULL);
    lock.name = name ? name->pointer : NULL;
    return lock;
}

static struct lock find_wait(struct ruby *ruby, const struct ruby_threads *threads,
                             const struct ruby_thread *source)
{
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
        return mutex_lock(ruby, threads, source->wanted_mutex);
    if (!source->joins || (status != STATUS_STOPPED && status != STATUS_STOPPED_FOREVER))
        return (struct lock){0};
    struct lock lock =
        make_lock(ruby, WAIT_THREAD, "Ruby thread", source->joins->address, source->joins);
    lock.name = ruby_thread_name(ruby, source->joins);
    lock.timed = status == STATUS_STOPPED;
    return lock;
}

void ruby_describe_locks(struct ruby *ruby, const struct ruby_threads *threads,
                         const struct ruby_thread *source, struct thread *thread)
{
    struct arena *arena = &ruby->inspection->report->arena;
    if (source->vm_lock_holder == source)
        vector_append(arena, &thread->holds, vm_lock(ruby, source));

    uint64_t mutex = ruby->threads_fit ? ruby_next_held_mutex(ruby, source, 0) : 0;
    for (int count = 0; mutex && count < MOST_LISTED_MUTEXES; count++) {
        vector_append(arena, &thread->holds, mutex_lock(ruby, threads, mutex));
        mutex = ruby_next_held_mutex(ruby, source, mutex);
    }
    if (!thread->waits_for.kind)
        thread->waits_for = find_wait(ruby, threads, source);
}
