#include "runtimes/cpython/waits.h"

#include "runtimes/cpython/claims.h"
#include "runtimes/cpython/futures.h"
#include "runtimes/cpython/gevent.h"
#include "runtimes/cpython/names.h"
#include "runtimes/cpython/object.h"

enum { FRAMES_TO_POOL = 6 };

/* Any method of these that does not return is waiting. */
static const struct waitable {
    const char *file, *type, *kind;
    enum wait_class class;
} waitables[] = {
    {"threading.py", "Condition", "Condition", WAIT_CONDITION},
    {"threading.py", "Event", "Event", WAIT_EVENT},
    {"threading.py", "Semaphore", "Semaphore", WAIT_SEMAPHORE},
    {"threading.py", "Barrier", "Barrier", WAIT_COLLECTIVE},
    {"queue.py", "Queue", "Queue", WAIT_QUEUE},
    {"concurrent/futures/_base.py", "Future", "Future", WAIT_FUTURE},
    {"multiprocessing/pool.py", "ApplyResult", "AsyncResult", WAIT_FUTURE},
    {"asyncio/locks.py", "Lock", "asyncio Lock", WAIT_MUTEX},
    {"asyncio/locks.py", "Condition", "asyncio Condition", WAIT_CONDITION},
    {"asyncio/locks.py", "Event", "asyncio Event", WAIT_EVENT},
    {"asyncio/locks.py", "Semaphore", "asyncio Semaphore", WAIT_SEMAPHORE},
    {"asyncio/locks.py", "Barrier", "asyncio Barrier", WAIT_COLLECTIVE},
    {"asyncio/queues.py", "Queue", "asyncio Queue", WAIT_QUEUE},
    {"asyncio/streams.py", "StreamReader", "socket", WAIT_SOCKET},
    {"gevent/_socketcommon.py", "SocketMixin", "socket", WAIT_SOCKET},
    {"gevent/_socket3.py", "SocketMixin", "socket", WAIT_SOCKET},
    {"gevent/ssl.py", "SocketMixin", "socket", WAIT_SOCKET},
};

static const struct waitable *waitable_of(struct cpython *python, const struct cpython_frame *frame)
{
    array_for_each (row, waitables)
        if (cpython_frame_is(frame, row->file, NULL) &&
            cpython_derives_from(python, cpython_self(python, frame), row->type))
            return row;
    return NULL;
}

static struct number read_count(struct cpython *python, uint64_t object, const char *attribute)
{
    uint64_t count;
    bool negative;
    if (!cpython_integer(python, cpython_attribute(python, object, attribute), &count, &negative) ||
        negative)
        return (struct number){0};
    return KNOWN(count);
}

/* asyncio's transports keep the number. gevent wraps a _socket.socket, which begins with it. */
static void explain_socket(struct cpython *python, const struct cpython_frame *frame,
                           struct lock *lock)
{
    uint64_t object = cpython_self(python, frame);
    uint64_t transport = cpython_attribute(python, object, "_transport");
    if (transport) {
        uint64_t protocol = cpython_attribute(python, transport, "_ssl_protocol");
        transport = cpython_attribute(python, protocol, "_transport") ?: transport;
        lock->descriptor = read_count(python, transport, "_sock_fd");
        if (cpython_attribute(python, transport, "_pipe"))
            *lock = (struct lock){WAIT_PIPE, "pipe", lock->id, .basis = BASIS_READ,
                                  .descriptor = read_count(python, transport, "_fileno")};
        return;
    }
    uint64_t socket = cpython_attribute(python, object, "_sock");
    if (cpython_derives_from(python, socket, "_socket.socket"))
        lock->descriptor = KNOWN((uint32_t)cpython_body(python, socket, 0));
    lock->timed = cpython_is(python, cpython_attribute(python, object, "timeout"), "float");
    if (string_equals(frame->code->name, "accept"))
        lock->class = WAIT_CONNECTION;
}

static void explain_semaphore(struct cpython_state *state, uint64_t object, struct lock *lock)
{
    struct cpython *python = &state->python;
    if (read_count(python, object, "_value").value > 0)
        return;
    lock->places = (int64_t)(read_count(python, object, "_initial_value").value
                                 ?: read_count(python, object, "_bound_value").value);
    cpython_list_permits(state, object, lock);
}

/* A pool is known by its class's name, and by having lent something out. */
static void explain_pool(struct cpython_state *state, struct cpython_waiter waiter, size_t caller,
                         struct lock *lock)
{
    struct cpython *python = &state->python;
    const cpython_frames *frames = waiter.frames;
    for (size_t i = caller; i < frames->count && i < caller + FRAMES_TO_POOL; i++) {
        uint64_t object = cpython_self(python, &frames->items[i]);
        const char *type = cpython_type_of(python, object)->name;
        if (!string_ends_with(type, "Pool"))
            continue;
        struct arena *arena = &python->workspace->report->arena;
        struct lock pool = lock_new(arena, WAIT_POOL, "pool", object);
        pool.name = arena_string(arena, type);
        if (cpython_list_borrowers(state, object, &pool))
            *lock = pool;
        return;
    }
}

/* concurrent.futures.wait and as_completed sleep on an event that any of their futures may set. */
static uint64_t awaited_futures(struct cpython *python, const cpython_frames *frames, size_t caller)
{
    const struct cpython_frame *frame = caller < frames->count ? &frames->items[caller] : NULL;
    if (!frame || !cpython_frame_is(frame, "concurrent/futures/_base.py", NULL))
        return 0;
    return cpython_local(python, frame, "not_done") ?: cpython_local(python, frame, "pending");
}

static void explain(struct cpython_state *state, struct cpython_waiter waiter, size_t caller,
                    uint64_t object, struct lock *lock)
{
    struct cpython *python = &state->python;
    switch (lock->class) {
    case WAIT_MUTEX:
        if (read_count(python, object, "_locked").value)
            cpython_find_claimant(state, waiter, object, lock);
        break;
    case WAIT_FUTURE:
        cpython_explain_future(state, waiter, caller, object, lock);
        break;
    case WAIT_EVENT:
        cpython_explain_futures(state, waiter, caller + 1,
                                awaited_futures(python, waiter.frames, caller), lock);
        break;
    case WAIT_SEMAPHORE:
        explain_semaphore(state, object, lock);
        explain_pool(state, waiter, caller, lock);
        break;
    default:
        explain_pool(state, waiter, caller, lock);
    }
}

struct lock cpython_object_wait(struct cpython_state *state, struct cpython_waiter waiter)
{
    struct cpython *python = &state->python;
    const cpython_frames *frames = waiter.frames;
    const struct waitable *waitable = NULL, *outer;
    size_t caller = 0;
    /* Each is built on those further in, but for a lock, which is wanted for its own sake. */
    while (caller < frames->count && (outer = waitable_of(python, &frames->items[caller])) &&
           !(waitable && waitable->class == WAIT_MUTEX)) {
        waitable = outer;
        caller++;
    }
    if (!waitable)
        return (struct lock){0};

    const struct cpython_frame *method = &frames->items[caller - 1];
    uint64_t object = cpython_self(python, method);
    struct lock lock =
        lock_new(&python->workspace->report->arena, waitable->class, waitable->kind, object);
    if (lock.class == WAIT_SOCKET) {
        explain_socket(python, method, &lock);
        return lock;
    }
    while (caller < frames->count && waitable_of(python, &frames->items[caller]))
        caller++;
    lock.name = cpython_name_object(python, frames, caller, object);
    explain(state, waiter, caller, object, &lock);
    return lock;
}

static struct lock read_task_wait(struct cpython_state *state, const struct cpython_task *task)
{
    struct cpython *python = &state->python;
    struct arena *arena = &python->workspace->report->arena;
    const struct cpython_frame *innermost = task->frames.items;
    if (task->joined) {
        struct lock lock = lock_new(arena, WAIT_TASK, "task", task->joined->object);
        lock.name = task->joined->name;
        lock.owner.id = task->joined->id;
        return lock;
    }
    if (cpython_frame_is(innermost, "asyncio/tasks.py", "sleep") ||
        cpython_frame_is(innermost, "gevent/hub.py", "sleep"))
        return (struct lock){WAIT_SLEEP, "timer", .basis = BASIS_READ, .timed = true};

    struct cpython_waiter waiter = {task->id, &task->frames};
    struct lock lock = cpython_object_wait(state, waiter);
    if (lock.kind)
        return lock;
    if (task->is_greenlet)
        return cpython_gevent_wait(state, waiter);
    lock = lock_new(arena, WAIT_FUTURE, "asyncio Future", task->awaited);
    lock.name = cpython_name_object(python, &task->frames, 0, task->awaited);
    explain_pool(state, waiter, 0, &lock);
    return lock;
}

struct lock cpython_task_wait(struct cpython_state *state, const struct cpython_task *task)
{
    if (!task->awaited && !task->is_greenlet)
        return (struct lock){0};
    struct lock lock = read_task_wait(state, task);
    lock.timed |= lock.kind && task->timed;
    return lock;
}
