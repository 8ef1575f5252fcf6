#include "runtimes/hotspot/pools.h"

#include "base/debug.h"
#include "runtimes/hotspot/collections.h"
#include "runtimes/hotspot/object.h"
#include "runtimes/hotspot/roots.h"
#include "runtimes/hotspot/virtual.h"

enum { COMPLETION_LIMIT = 64, FRAMES_TO_POOL = 16, STEPS_TO_POOL = 3 };

struct executor {
    uint64_t object;
    int64_t workers, queued;
    VECTOR(int64_t) busy_workers;
};

static void add_blocker(struct vm *vm, uint64_t blocker, struct executor *executor)
{
    if (blocker)
        map_insert(&vm->now.queued_blockers, blocker, NULL)->pointer = executor;
}

/*
 * A thread parks on a FutureTask itself. On a CompletableFuture it parks on an entry of the stack
 * of things that follow from it, where other entries lead to the futures that depend on it.
 */
static void add_job(struct vm *vm, uint64_t job, struct executor *executor)
{
    add_blocker(vm, job, executor);
    add_blocker(vm, object_reference(vm, job, "task"), executor);
    AUTO_VECTOR address_list completions = {0};
    vector_append(NULL, &completions, job);
    for (size_t i = 0; i < completions.count && i < COMPLETION_LIMIT; i++) {
        uint64_t dependent = object_reference(vm, completions.items[i], "dep");
        uint64_t entry = object_reference(vm, dependent, "stack");
        for (; entry && completions.count < COMPLETION_LIMIT;
             entry = object_reference(vm, entry, "next")) {
            add_blocker(vm, entry, executor);
            vector_append(NULL, &completions, entry);
        }
    }
}

static struct executor *executor_at(struct vm *vm, struct map *executors, uint64_t object)
{
    struct map_entry *entry = map_insert(executors, object, NULL);
    if (entry->pointer)
        return entry->pointer;
    struct executor *executor = entry->pointer = arena_new(&vm->now.arena, struct executor);
    AUTO_VECTOR address_list jobs =
        collection_members(vm, object_reference(vm, object, "workQueue"));
    executor->object = object;
    executor->queued = (int64_t)jobs.count;
    vector_for_each (job, &jobs)
        add_job(vm, *job, executor);
    return executor;
}

/* A factory may have wrapped the worker, which the thread's frames then still refer to. */
static uint64_t worker_of(struct vm *vm, uint64_t thread)
{
    uint64_t target = object_referenced_at(vm, thread_object_field(vm, thread, "task")
                                                   ?: object_field(vm, thread, "target"));
    if (object_reference(vm, target, "thread") == thread)
        return object_field(vm, target, "firstTask") ? target : 0;
    AUTO_VECTOR address_list roots = thread_roots(vm, thread);
    vector_for_each (root, &roots)
        if (object_field(vm, *root, "firstTask") && object_reference(vm, *root, "thread") == thread)
            return *root;
    return 0;
}

/* A worker is itself a lock, which it holds while it runs a job. */
static void read_executors(struct vm *vm)
{
    AUTO_MAP struct map executors = {0};
    vector_for_each (thread, &vm->now.threads) {
        uint64_t worker = worker_of(vm, java_thread_object(vm, *thread));
        if (!worker)
            continue;
        struct executor *executor =
            executor_at(vm, &executors, object_reference(vm, worker, "this$0"));
        executor->workers++;
        if (object_int(vm, worker, "state") == 1)
            vector_append(&vm->now.arena, &executor->busy_workers, (*thread)->id);
    }
}

/* Past its core size an executor grows only when its queue is full, which no waiter brings about.
 */
struct lock executor_wait(struct vm *vm, uint64_t waiter, const struct thread *thread,
                          uint64_t blocker)
{
    if (!EXCHANGE(vm->now.executors_read, true))
        read_executors(vm);
    const struct map_entry *entry = map_find(&vm->now.queued_blockers, blocker);
    if (!entry)
        return (struct lock){0};

    const struct executor *executor = entry->pointer;
    struct lock lock =
        lock_new(&vm->report->arena, WAIT_EXECUTOR, "ThreadPoolExecutor", executor->object);
    lock.name = name_from_roots(vm, waiter, &thread->frames, executor->object);
    lock.places = MAX(executor->workers, (int64_t)object_int(vm, executor->object, "corePoolSize"));
    lock.queued = executor->queued;
    if (loans_begin(&vm->now.loans, &lock))
        vector_for_each (worker, &executor->busy_workers)
            loans_add(&vm->now.loans, &lock, *worker, BASIS_READ);
    return lock;
}

/* "com.zaxxer.hikari.pool.HikariPool", if the wait is inside a method of such a class. */
static struct slice find_pool_class(const struct thread *thread)
{
    size_t depth = 0;
    vector_for_each (frame, &thread->frames) {
        const char *method =
            frame->language == LANGUAGE_JAVA ? strrchr(frame->function, '.') : NULL;
        if (!method)
            continue;
        struct slice class = {frame->function, (size_t)(method - frame->function)};
        if (slice_ends_with(class, "Pool") && !is_name_of_jdk(frame->function))
            return class;
        if (++depth == FRAMES_TO_POOL)
            break;
    }
    return (struct slice){0};
}

static uint64_t find_pool(struct vm *vm, uint64_t waiter, struct slice class)
{
    AUTO_VECTOR address_list roots = thread_roots(vm, waiter);
    vector_for_each (root, &roots)
        if (object_derives_from(vm, *root, class))
            return *root;
    return 0;
}

/* A variable may outlast its connection. One that is closed says so, or delegates to a stand-in. */
static bool is_open_connection(struct vm *vm, uint64_t object)
{
    const char *name = java_class_short_name(object_class(vm, object));
    uint64_t closed = object_field(vm, object, "closed") ?: object_field(vm, object, "isClosed");
    return string_contains(name, "Connection") &&
           !string_contains_any(name, "ConnectionPool", "Factory", "Manager", "Provider",
                                "Lambda") &&
           !(closed && target_u8(vm->target, closed)) &&
           !object_derives_from(vm, object_reference(vm, object, "delegate"),
                                SLICE("java.lang.reflect.Proxy"));
}

static void add_borrower(struct vm *vm, uint64_t thread, uint64_t pool, const struct lock *lock)
{
    AUTO_VECTOR address_list roots = thread_roots(vm, thread);
    vector_for_each (root, &roots) {
        if (!is_open_connection(vm, *root) || !object_leads_to(vm, *root, pool, STEPS_TO_POOL))
            continue;
        debug("owner", "thread %lld is taken to have borrowed from %s: its stack has a %s",
              (long long)thread_object_id(vm, thread), lock->name, object_class(vm, *root)->name);
        loans_add(&vm->now.loans, lock, thread_object_id(vm, thread), BASIS_INFERRED);
        return;
    }
}

struct lock pool_wait(struct vm *vm, uint64_t waiter, const struct thread *thread)
{
    struct slice class = find_pool_class(thread);
    uint64_t pool = class.size ? find_pool(vm, waiter, class) : 0;
    if (!pool)
        return (struct lock){0};

    struct lock lock = lock_new(&vm->report->arena, WAIT_POOL, "pool", pool);
    lock.name = java_class_short_name(object_class(vm, pool));
    if (loans_begin(&vm->now.loans, &lock)) {
        virtual_threads_read(vm);
        vector_for_each (other, &vm->now.threads)
            add_borrower(vm, virtual_thread_on(vm, *other) ?: java_thread_object(vm, *other), pool,
                         &lock);
        vector_for_each (other, &vm->now.virtual_threads)
            add_borrower(vm, *other, pool, &lock);
    }
    return loans_taken(&vm->now.loans, &lock) > 0 ? lock : (struct lock){0};
}

struct lock carrier_wait(struct vm *vm, uint64_t waiter)
{
    uint64_t scheduler = object_reference(vm, waiter, "scheduler");
    struct lock lock = lock_new(&vm->report->arena, WAIT_CARRIER, "carrier", scheduler);
    lock.name = "a carrier thread";
    lock.places = object_int(vm, scheduler, "parallelism");
    if (lock.places == 0)
        return (struct lock){0};
    if (loans_begin(&vm->now.loans, &lock))
        vector_for_each (thread, &vm->now.threads)
            if (object_reference(vm, virtual_thread_on(vm, *thread), "scheduler") == scheduler)
                loans_add(&vm->now.loans, &lock, (*thread)->id, BASIS_READ);
    return lock;
}
