#include "runtimes/ruby/threads.h"

#include "runtimes/ring.h"
#include "runtimes/ruby/object.h"
#include "runtimes/ruby/receiver.h"

enum {
    MOST_NODES = 1 << 20,
    LARGEST_RACTOR = 4096,
    QUEUE_DISTANCE = 8 * RUBY_WORD, /* at most, from the holder of the VM lock to its queue */
};

static struct ruby_thread *find(const struct map *map, uint64_t key)
{
    const struct map_entry *entry = map_find(map, key);
    return entry ? entry->pointer : NULL;
}

/* The pthread_t is tried first, since some releases keep the parent's id after a fork. */
static const struct target_thread *system_thread(struct ruby *ruby, uint64_t thread)
{
    const struct ruby_offsets *at = &ruby->at;
    uint64_t native = at->thread_native ? ruby_word(ruby, thread + at->thread_native) : thread;
    if (!native)
        return NULL;
    uint64_t pointer = ruby_word(ruby, native + at->native_pthread);
    pid_t id = (pid_t)target_u32(ruby->target, native + at->native_id);
    return target_thread_by_pointer(ruby->target, pointer)
               ?: target_thread_by_inner_id(ruby->target, id);
}

static void add_thread(struct ruby *ruby, struct ruby_threads *threads, uint64_t address)
{
    struct ruby_thread *thread = arena_new(&ruby->scratch, struct ruby_thread);
    thread->address = address;
    thread->context = ruby_word(ruby, address + ruby->at.thread_context);
    thread->system = system_thread(ruby, address);
    thread->frames = ruby_read_frames(ruby, thread->context);
    if (!thread->frames.complete)
        report_add_note(ruby->workspace->report,
                        "Some Ruby frames of thread %lld are missing: its stack is corrupt, half "
                        "written or too deep.",
                        (long long)ruby_thread_id(thread));

    vector_append(&ruby->scratch, &threads->list, thread);
    map_insert(&threads->by_address, address, NULL)->pointer = thread;
    if (thread->system)
        map_insert(&threads->by_id, (uint64_t)thread->system->id, NULL)->pointer = thread;
}

/* What lies between the holder and the queue varies by patch release, but none of it is a list. */
static void read_vm_lock(struct ruby *ruby, struct ruby_threads *threads, uint64_t lock,
                         size_t first_thread)
{
    const struct ruby_thread *holder = find(&threads->by_address, ruby_word(ruby, lock));
    for (size_t i = first_thread; i < threads->list.count; i++) {
        threads->list.items[i]->vm_lock = lock;
        threads->list.items[i]->vm_lock_holder = holder;
    }
    uint64_t queue = lock + RUBY_WORD;
    while (queue < lock + QUEUE_DISTANCE && !ring_next(ruby->target, queue, 0))
        queue += RUBY_WORD;
    for (uint64_t node = ring_next(ruby->target, queue, 0); node;
         node = ring_next(ruby->target, node, 0)) {
        struct ruby_thread *waiter = find(&threads->by_address, node - ruby->at.thread_queue_node);
        if (!waiter || waiter->queued)
            break;
        waiter->queued = true;
    }
}

/* A thread begins with its node in its ractor's list. */
static bool read_ractor(struct ruby *ruby, struct ruby_threads *threads, uint64_t head)
{
    size_t first_thread = threads->list.count;
    uint64_t node = ring_next(ruby->target, head, 0);
    for (; node && node != head && threads->list.count < MOST_NODES;
         node = ring_next(ruby->target, node, 0)) {
        if (ruby_word(ruby, node + ruby->at.thread_vm) != ruby->vm)
            return false;
        add_thread(ruby, threads, node);
    }
    read_vm_lock(ruby, threads, head + ruby->at.threads_running, first_thread);
    return node == head;
}

/*
 * A ractor's layout is learnt from the main one: it comes first in the VM's list, and the node
 * before the main thread's is the head of its threads.
 */
static bool read_ractors(struct ruby *ruby, struct ruby_threads *threads)
{
    uint64_t main_thread = ruby_word(ruby, ruby->vm + ruby->at.vm_main_thread);
    uint64_t main_ractor = ruby_word(ruby, main_thread + ruby->at.thread_ractor);
    uint64_t main_head = ruby_word(ruby, main_thread + RUBY_WORD);
    uint64_t ractors = ruby->vm + ruby->at.vm_ractors,
             main_node = ring_next(ruby->target, ractors, 0);
    if (main_head - main_ractor > LARGEST_RACTOR || main_node - main_ractor > LARGEST_RACTOR)
        return false;

    uint64_t node = main_node;
    for (size_t count = 0; node && node != ractors && count < MOST_NODES; count++) {
        if (!read_ractor(ruby, threads, node - main_node + main_head))
            return false;
        node = ring_next(ruby->target, node, 0);
    }
    return node == ractors;
}

/* The mutex's owner is a fiber, and from 4.0 a serial number and a thread. */
uint64_t ruby_next_held_mutex(struct ruby *ruby, const struct ruby_thread *thread, uint64_t mutex)
{
    uint64_t link = (ruby->version >= RUBY_VERSION(4, 0) ? 2 : 1) * (uint64_t)RUBY_WORD;
    return ruby_word(ruby, mutex ? mutex + link : thread->address + ruby->at.thread_held_mutexes);
}

static void read_held_mutexes(struct ruby *ruby, struct ruby_threads *threads,
                              struct ruby_thread *thread)
{
    uint64_t mutex = ruby_next_held_mutex(ruby, thread, 0);
    while (mutex && !find(&threads->mutex_holders, mutex) &&
           threads->mutex_holders.count < MOST_NODES) {
        map_insert(&threads->mutex_holders, mutex, NULL)->pointer = thread;
        mutex = ruby_next_held_mutex(ruby, thread, mutex);
    }
}

static void read_wanted_mutex(struct ruby *ruby, struct ruby_threads *threads,
                              struct ruby_thread *thread)
{
    uint64_t object = ruby_word(ruby, thread->address + ruby->at.thread_wanted_mutex);
    thread->wanted_mutex = ruby_typed_data(ruby, object, "mutex");
    if (!thread->wanted_mutex)
        return;
    struct map_entry *name = map_insert(&threads->mutex_names, thread->wanted_mutex, NULL);
    if (!name->pointer)
        name->pointer = ruby_name_receiver(ruby, &thread->frames, object);
}

/* An entry of the list is its link and then the thread that waits. */
static void read_joiners(struct ruby *ruby, struct ruby_threads *threads,
                         const struct ruby_thread *thread)
{
    uint64_t entry = ruby_word(ruby, thread->address + ruby->at.thread_joiners);
    for (; entry; entry = ruby_word(ruby, entry)) {
        struct ruby_thread *joiner = find(&threads->by_address, ruby_word(ruby, entry + RUBY_WORD));
        if (!joiner || joiner->joins)
            break;
        joiner->joins = thread;
    }
}

void ruby_threads_read(struct ruby *ruby, struct ruby_threads *threads)
{
    if (!read_ractors(ruby, threads))
        report_add_note(
            ruby->workspace->report,
            "Ruby frames may be missing: its list of threads is corrupt or half written.");
    if (!ruby->threads_fit)
        return;
    vector_for_each (thread, &threads->list) {
        read_held_mutexes(ruby, threads, *thread);
        read_wanted_mutex(ruby, threads, *thread);
        read_joiners(ruby, threads, *thread);
    }
}

void ruby_threads_free(struct ruby_threads *threads)
{
    map_free(&threads->by_address);
    map_free(&threads->by_id);
    map_free(&threads->mutex_holders);
    map_free(&threads->mutex_names);
    *threads = (struct ruby_threads){0};
}

const struct ruby_thread *ruby_thread_of(const struct ruby_threads *threads,
                                         const struct stack *stack)
{
    return stack->thread ? find(&threads->by_id, (uint64_t)stack->thread->id)
                         : find(&threads->by_address, stack->task);
}

int64_t ruby_thread_id(const struct ruby_thread *thread)
{
    return thread->system ? thread->system->id : (int64_t)thread->address;
}

const char *ruby_thread_name(struct ruby *ruby, const struct ruby_thread *thread)
{
    uint64_t name = ruby->threads_fit ? ruby_word(ruby, thread->address + ruby->at.thread_name) : 0;
    return arena_string(&ruby->workspace->report->arena, ruby_string(ruby, name));
}
