#include "runtimes/cpython/gevent.h"

#include "base/debug.h"
#include "runtimes/cpython/claims.h"
#include "runtimes/cpython/names.h"
#include "runtimes/cpython/object.h"
#include "runtimes/cpython/with_blocks.h"

enum { CALL_SLOTS = 3 }; /* above the blocks': a loop's iterator, the callee, and its `self` */

static const struct {
    const char *type, *kind;
    enum wait_class class;
} waitables[] = {
    {"gevent._gevent_c_semaphore.Semaphore", "gevent Semaphore", WAIT_SEMAPHORE},
    {"gevent._gevent_cqueue.Queue", "gevent Queue", WAIT_QUEUE},
    {"gevent._gevent_cqueue.SimpleQueue", "gevent Queue", WAIT_QUEUE},
    {"gevent._gevent_cevent.Event", "gevent Event", WAIT_EVENT},
    {"gevent._gevent_cevent.AsyncResult", "gevent AsyncResult", WAIT_FUTURE},
};

static struct lock wait_on(struct cpython_state *state, struct cpython_waiter waiter,
                           uint64_t object)
{
    struct cpython *python = &state->python;
    array_for_each (row, waitables) {
        if (!cpython_derives_from(python, object, row->type))
            continue;
        struct lock lock =
            lock_new(&python->workspace->report->arena, row->class, row->kind, object);
        debug("owner", "a greenlet is taken to wait for %s %s: it is on its stack of values",
              lock.kind, lock.id);
        lock.name = cpython_name_object(python, waiter.frames, 0, object);
        lock.basis = BASIS_INFERRED;
        return lock;
    }
    return (struct lock){0};
}

/* A frame that is in a call does not say how deep its stack is, but the callee is near the bottom.
 */
struct lock cpython_gevent_wait(struct cpython_state *state, struct cpython_waiter waiter)
{
    struct cpython *python = &state->python;
    const struct cpython_frame *frame = waiter.frames->items;
    uint64_t first = cpython_block_depth(python, frame);
    struct lock lock = {0};
    for (uint64_t slot = first; !lock.kind && slot < first + CALL_SLOTS; slot++) {
        uint64_t object = cpython_unbind(python, cpython_stack_item(python, frame, slot));
        lock = wait_on(state, waiter, object);
        if (lock.class == WAIT_SEMAPHORE)
            cpython_list_permits(state, object, &lock);
    }
    return lock;
}
