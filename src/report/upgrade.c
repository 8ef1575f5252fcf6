#include "report/upgrade.h"

#include "base/map.h"

static const struct kind_class {
    enum wait_class class;
    const char *const *kinds;
} kind_classes[] = {
    {WAIT_MUTEX, WORDS("pthread mutex", "stdio lock", "libc lock", "Python Lock", "Python RLock",
                       "Java monitor", "Java lock", "Ruby Mutex", "ReentrantLock")},
    {WAIT_RWLOCK, WORDS("pthread rwlock")},
    {WAIT_INTERPRETER, WORDS("GIL", "Ruby VM lock")},
    {WAIT_ALLOCATOR, WORDS("malloc arena lock")},
    {WAIT_ONCE, WORDS("import lock", "class initialization")},
    {WAIT_FILE_LOCK, WORDS("flock", "fcntl lock")},
    {WAIT_THREAD, WORDS("thread join", "join", "Python thread", "Ruby thread")},
    {WAIT_TASK, WORDS("task")},
    {WAIT_CONDITION, WORDS("condition", "Java synchronizer")},
    {WAIT_SEMAPHORE, WORDS("semaphore")},
    {WAIT_EVENT, WORDS("event")},
    {WAIT_QUEUE, WORDS("channel")},
    {WAIT_COLLECTIVE, WORDS("garbage collection")},
    {WAIT_SAFEPOINT, WORDS("safepoint")},
    {WAIT_FUTEX, WORDS("futex")},
    {WAIT_SLEEP, WORDS("timer")},
};

static enum wait_class class_of_kind(const char *kind)
{
    array_for_each (row, kind_classes)
        if (slice_is_any(slice_of(kind), row->kinds))
            return row->class;
    return WAIT_OTHER;
}

/* glibc records neither who reads a read-write lock nor who holds one of its inner locks. */
static bool was_guessed(const struct lock *lock, bool is_held)
{
    if (string_is_any(lock->kind, "malloc arena lock", "libc lock"))
        return lock->owner.id || lock->owner_state;
    return is_held && lock->shared && string_equals(lock->kind, "pthread rwlock");
}

static void upgrade_lock(struct lock *lock, bool is_held, const struct map *other_processes)
{
    if (!lock->kind)
        return;
    if (!lock->class)
        lock->class = class_of_kind(lock->kind);
    if (!lock->basis)
        lock->basis = was_guessed(lock, is_held) ? BASIS_INFERRED : BASIS_READ;
    if (!lock->owner.pid && (lock->owner_state == OWNER_OTHER_PROCESS ||
                             map_find(other_processes, (uint64_t)lock->owner.id)))
        lock->owner.pid = lock->owner.id;
}

/* "pipe 4711, which process 12 (cat) writes to", "TCP socket to 10.0.0.7:5432", "file /a/b" */
static enum wait_class class_of_object(const char *object)
{
    if (string_starts_with(object, "pipe"))
        return WAIT_PIPE;
    if (string_starts_with_any(object, "socket", "TCP", "UDP", "Unix socket"))
        return WAIT_SOCKET;
    return string_starts_with_any(object, "file ", "terminal ", "/") ? WAIT_FILE : WAIT_OTHER;
}

static void upgrade_system_call(struct system_call *call)
{
    struct lock *wait = &call->wait;
    if (wait->class)
        return;
    system_call_set_name(call, call->name);
    wait->timed = call->timed;
    if (wait->class == WAIT_OTHER)
        wait->class = class_of_object(call->object);
    if (wait->class == WAIT_CHILD)
        call->mutual = string_contains(call->object, ", itself blocked ");
    if (class_of_object(call->object) != WAIT_PIPE)
        return;

    struct slice rest = slice_of(call->object);
    uint64_t pid;
    if (slice_skip_past(&rest, ", which process ") && slice_take_decimal(&rest, &pid)) {
        lock_set_other_process(wait, (int64_t)pid);
        wait->basis = BASIS_INFERRED;
    } else if (string_contains(call->object, ", which only this process ")) {
        wait->owner_state = OWNER_THIS_PROCESS;
    }
}

static enum activity activity_of_state(const char *state)
{
    if (string_equals(state, "running"))
        return ACTIVITY_RUNNING;
    if (string_equals(state, "stopped"))
        return ACTIVITY_STOPPED;
    return string_contains_any(state, "sleep", "WAITING", "waiting", "blocked", "BLOCKED")
               ? ACTIVITY_WAITING
               : ACTIVITY_UNKNOWN;
}

static void upgrade_threads(struct report *report)
{
    AUTO_MAP struct map other_processes = {0};
    vector_for_each (thread, &report->threads) {
        if (string_equals(thread->state, "another process")) {
            thread->pid = thread->id;
            map_insert(&other_processes, (uint64_t)thread->id, NULL);
        }
    }
    vector_for_each (thread, &report->threads) {
        if (!thread->activity)
            thread->activity = activity_of_state(thread->state);
        if (report_source(report) == SOURCE_GPU_LOG && string_equals(thread->name, "GPU kernel"))
            thread->on_gpu = true;
        upgrade_system_call(&thread->system_call);
        upgrade_lock(&thread->waits_for, false, &other_processes);
        vector_for_each (lock, &thread->holds)
            upgrade_lock(lock, true, &other_processes);
    }
}

static void upgrade_heap(struct heap *heap)
{
    if (!heap->allocator || heap->allocator_type)
        return;
    if (string_equals(heap->allocator, "glibc"))
        heap->allocator_type = ALLOCATOR_LIBC;
    else if (string_equals(heap->allocator, "guard"))
        heap->allocator_type = ALLOCATOR_GUARD;
    else
        heap->allocator_type = ALLOCATOR_OTHER;
}

/* Two logs say so themselves: faulthandler's after its timeout, and strace's, which has calls. */
static bool log_showed_hang(const struct report *report)
{
    if (report_is_first_hand(report))
        return false;
    vector_for_each (thread, &report->threads)
        if (thread->system_call.name)
            return true;
    return string_equals(report->source.trigger, "timeout");
}

/* The rules wrote into `kind` and `failing`. A thread that did take a signal has its registers. */
static void mark_derived(struct report *report)
{
    const struct diagnosis *saved = &report->diagnosis;
    if (report->kind == KIND_HANG && saved->cause && !log_showed_hang(report))
        report->kind_derived = true;
    vector_for_each (thread, &report->threads)
        if (saved->cycle.count > 0 && thread->failing && thread->waits_for.kind &&
            thread->registers.count == 0)
            thread->failing_derived = true;
}

void report_upgrade(struct report *report)
{
    if (report->revision >= REPORT_REVISION)
        return;
    if (report->revision < 2) {
        upgrade_threads(report);
        upgrade_heap(&report->heap);
        mark_derived(report);
    }
    report->source.suspected |= string_equals(report->source.trigger, "timeout");
    vector_for_each (dump, &report->surroundings.dumps)
        dump->type = dump_type_of(dump->kind);
    report->revision = REPORT_REVISION;
}
