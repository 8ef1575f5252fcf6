#include "runtimes/julia/waits.h"

#include "runtimes/julia/globals.h"
#include "runtimes/julia/tasks.h"
#include "runtimes/julia/value.h"

enum { SCAN_WORDS = 8192, COLLECTOR_DEPTH = 12 };

static const struct {
    const char *type, *kind;
    enum wait_class class;
} wait_kinds[] = {
    {"ReentrantLock", "ReentrantLock", WAIT_MUTEX},
    {"Task", "task", WAIT_TASK},
    {"Channel", "channel", WAIT_QUEUE},
    {"Event", "event", WAIT_EVENT},
    {"Semaphore", "semaphore", WAIT_SEMAPHORE},
    {"Timer", "timer", WAIT_SLEEP},
};

/* The list of waiting tasks, if the field of `value` is a condition; else 0. */
static uint64_t field_queue(struct julia *julia, uint64_t value, const struct julia_field *field)
{
    uint64_t place = value + field->offset;
    if (field->boxed)
        return value_get(julia, julia_word(julia, place, 0), "waitq");
    const struct julia_field *queue = julia_type_field(julia_type_at(julia, field->type), "waitq");
    return queue ? julia_word(julia, place + queue->offset, 0) : 0;
}

/* Closures hold conditions too, but say nothing of them. */
static bool owns_queue(struct julia *julia, uint64_t value, uint64_t queue)
{
    const struct julia_type *type = value_type(julia, value);
    if (!type || type->name[0] == '#' || string_is_any(type->name, "Box", "Binding", "RefValue"))
        return false;
    vector_for_each (field, &type->fields)
        if (field_queue(julia, value, field) == queue)
            return true;
    return false;
}

/*
 * A task knows only the list that it is in, and the list does not know what it is part of. But the
 * function that waits still needs that object, so a pointer to it is somewhere on the task's stack.
 */
static uint64_t find_queue_owner(struct julia *julia, const struct stack *stack, uint64_t queue)
{
    if (stack->frames.count == 0)
        return 0;
    uint64_t start = stack->frames.items[0].sp, end = vector_last(&stack->frames)->sp;
    for (uint64_t i = 0; i < MIN((end - start) / JULIA_WORD, SCAN_WORDS); i++) {
        uint64_t value = julia_word(julia, start, i);
        if ((value < start || value >= end) && owns_queue(julia, value, queue))
            return value;
    }
    return 0;
}

static void set_owner(struct julia *julia, struct lock *lock, uint64_t task)
{
    if (!value_is(julia, task, "Task"))
        return;
    if (task_has_ended(julia, task))
        lock->owner_state = OWNER_EXITED;
    else
        lock->owner.id = task_id(julia, task);
}

static struct lock read_wait(struct julia *julia, const struct stack *stack, uint64_t queue)
{
    uint64_t object = find_queue_owner(julia, stack, queue);
    struct lock lock =
        lock_new(&julia->report->arena, WAIT_CONDITION, "condition", object ?: queue);
    lock.name = global_name(julia, object ?: queue);
    const struct julia_type *type = value_type(julia, object);
    if (!type)
        return lock;
    array_for_each (row, wait_kinds) {
        if (string_equals(type->name, row->type)) {
            lock.class = row->class;
            lock.kind = row->kind;
        }
    }
    if (!lock.name && (lock.class == WAIT_QUEUE || lock.class == WAIT_CONDITION))
        lock.name = julia_type_title(julia, type);
    lock.timed = lock.class == WAIT_SLEEP;

    /* A task that has ended is about to wake those that wait for it. */
    if (lock.class == WAIT_TASK && !task_has_ended(julia, object))
        set_owner(julia, &lock, object);
    else if (lock.class == WAIT_MUTEX)
        set_owner(julia, &lock, value_get(julia, object, "locked_by"));
    return lock;
}

static struct lock task_wait(struct julia *julia, const struct stack *stack, uint64_t task)
{
    uint64_t queue = julia_member(julia, task, julia->layout.task.queue);
    if (!value_is(julia, queue, "IntrusiveLinkedList") || is_run_queue(julia, queue))
        return (struct lock){0};
    bool added;
    struct map_entry *entry = map_insert(&julia->now.queue_waits, queue, &added);
    if (added) {
        entry->pointer = arena_new(&julia->now.arena, struct lock);
        *(struct lock *)entry->pointer = read_wait(julia, stack, queue);
    }
    return *(const struct lock *)entry->pointer;
}

static bool stack_has(const struct stack *stack, const char *symbol)
{
    return stack_find_symbol(stack, 0, COLLECTOR_DEPTH, WORDS(symbol)) < stack->frames.count;
}

/*
 * A collection starts once every thread has reached a safepoint, which one that is blocked in a
 * ccall never does. The collector waits for such threads, and all the others for the collector.
 */
static bool describe_collection(struct julia *julia, const struct stack *stack,
                                struct thread *thread)
{
    static const struct lock collection = {.class = WAIT_COLLECTIVE,
                                           .kind = "garbage collection",
                                           .id = "julia-collection",
                                           .basis = BASIS_READ};
    static const struct lock safepoint = {
        .class = WAIT_SAFEPOINT, .kind = "safepoint", .id = "julia-safepoint", .basis = BASIS_READ};
    const struct julia_thread *own = julia_thread_of(julia, stack);
    if (!own || !julia->now.collecting)
        return false;
    if (own->outside_safepoint) {
        if (!own->native->running)
            vector_append(&julia->report->arena, &thread->holds, safepoint);
        return true;
    }
    if (stack_has(stack, "jl_safepoint_wait_gc")) {
        thread->waits_for = collection;
    } else if (stack_has(stack, "ijl_gc_collect")) {
        vector_append(&julia->report->arena, &thread->holds, collection);
        vector_for_each (other, &julia->now.threads)
            if (other->outside_safepoint && !other->native->running)
                thread->waits_for = safepoint;
    } else {
        return false;
    }
    return true;
}

void julia_waits_describe(struct julia *julia, const struct stack *stack, struct thread *thread)
{
    uint64_t task = task_of(julia, stack);
    if (!task || describe_collection(julia, stack, thread))
        return;
    struct lock lock = task_wait(julia, stack, task);
    if (lock.kind)
        thread->waits_for = lock;
    if (stack->task) {
        thread->state = lock.kind ? "waiting" : "suspended";
        thread->activity = ACTIVITY_WAITING;
    }
}
