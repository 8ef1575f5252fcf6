#include "runtimes/futex/owners.h"

#include "base/debug.h"
#include "names/names.h"
#include "runtimes/holders.h"
#include "target/proc.h"

#include <inttypes.h>

static pid_t process_of(pid_t thread)
{
    AUTO_ARENA struct arena scratch = {0};
    return (pid_t)proc_number(proc_read(&scratch, thread, "status"), "Tgid:") ?: thread;
}

void owners_set(const struct target *target, pid_t inner_id, bool between_processes,
                struct lock *lock)
{
    const struct target_thread *owner = target_thread_by_inner_id(target, inner_id);
    lock->owner.id = owner ? owner->id : inner_id;
    if (owner || inner_id == 0)
        return;
    struct proc_stat stat;
    bool can_look = target->proc_id && target->pid == target->inner_pid;
    bool lives_elsewhere = can_look && proc_read_stat(inner_id, &stat) && stat.state != 'Z';
    if (between_processes && (lives_elsewhere || !can_look)) {
        lock_set_other_process(lock, lives_elsewhere ? process_of(inner_id) : inner_id);
        lock->owner.id = inner_id;
    } else if (between_processes || !target->forked) {
        lock->owner_state = OWNER_EXITED;
    } else if (lives_elsewhere) {
        lock->owner_state = OWNER_LOST_IN_FORK;
    } else {
        bool older = inner_id < target->inner_pid;
        debug("owner", "thread %d is taken to be from %s the fork: ids rise, until they wrap",
              inner_id, older ? "before" : "after");
        lock->owner_state = older ? OWNER_LOST_IN_FORK : OWNER_EXITED;
        lock->basis = BASIS_INFERRED;
    }
}

void owners_settle_inferred(waiter_list *waiters, bool allocating)
{
    vector_for_each (holder, waiters) {
        if (!holder->owner_inferred)
            continue;
        if (allocating && !holder->aborted) {
            debug("owner", "%s gets no owner after all: a running thread is in the allocator too",
                  holder->lock.id);
            holder->lock.owner.id = 0;
            holder->lock.reentry = REENTRY_NONE;
        }
        vector_for_each (other, waiters) {
            if (!other->owner_inferred && other->address == holder->address) {
                other->lock.owner = holder->lock.owner;
                other->lock.basis = BASIS_INFERRED;
            }
        }
    }
}

/* Any thread may be a reader: also one that wants to write, or that joins the one which does. */
static void appoint_readers(const struct waiter *waiter, struct report *report)
{
    int64_t candidates = 0;
    vector_for_each (thread, &report->threads)
        candidates += !thread->task;
    bool settled = candidates == waiter->lock.readers;
    debug("owner", "rwlock %s has %" PRId64 " readers among %" PRId64 " waiting threads: %s",
          waiter->lock.id, waiter->lock.readers, candidates,
          settled ? "each is taken for one" : "nobody is named");
    if (!settled)
        return;

    struct lock held = waiter->lock;
    held.shared = true;
    held.basis = BASIS_INFERRED;
    vector_for_each (thread, &report->threads)
        if (!thread->task)
            vector_append(&report->arena, &thread->holds, held);
    if (candidates == 1) {
        struct thread *only = &report->threads.items[waiter->thread];
        only->waits_for.owner.id = only->id;
        only->waits_for.basis = BASIS_INFERRED;
    }
}

/*
 * A read-write lock only counts its readers. If every thread of the process waits for a lock, the
 * readers are among them; where there are just as many threads, those are the readers.
 */
static void find_readers(const waiter_list *waiters, struct report *report)
{
    AUTO_MAP struct map settled = {0};
    if (!report_all_threads_wait(report))
        return;
    vector_for_each (waiter, waiters) {
        bool first_waiter;
        map_insert(&settled, waiter->address, &first_waiter);
        if (first_waiter && waiter->lock.readers > 0)
            appoint_readers(waiter, report);
    }
}

/* Names what lies in a global variable after that variable. */
static void name_waited_object(const struct target *target, struct arena *arena,
                               struct waiter *waiter)
{
    uint64_t offset;
    const char *symbol = target_symbol_at(target, waiter->address, &offset);
    const char *name = symbol ? name_native(arena, slice_of(symbol)) : NULL;
    if (!name || waiter->lock.name)
        return;
    if (waiter->object) {
        waiter->object = arena_format(arena, "%s in %s", waiter->object, name);
    } else if (string_is_any(symbol, "_rtld_global", "_rtld_local")) {
        waiter->lock.class = WAIT_LOADER;
        waiter->lock.name = "the dynamic loader's lock";
    } else {
        waiter->lock.name = offset ? arena_format(arena, "%s+%" PRIu64, name, offset) : name;
    }
}

void owners_report(const struct workspace *workspace, waiter_list *waiters)
{
    struct report *report = workspace->report;
    vector_for_each (waiter, waiters) {
        struct thread *thread = &report->threads.items[waiter->thread];
        name_waited_object(workspace->target, &report->arena, waiter);
        thread->system_call.object = waiter->object;
        if (waiter->object)
            thread->system_call.wait.class = waiter->object_class;
        if (!thread->waits_for.kind)
            thread->waits_for = waiter->lock;
    }
    holders_list_awaited(report);
    find_readers(waiters, report);
}
