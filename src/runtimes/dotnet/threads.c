#include "runtimes/dotnet/threads.h"

#include "base/debug.h"
#include "runtimes/dotnet/assembly.h"
#include "runtimes/futex/futex.h"

#include <inttypes.h>

enum { WORD = sizeof(uint64_t) };

/* An entry of the sync table is a sync block and its object. A block opens with its lock. */
enum { ENTRY_SIZE = 16, ENTRY_OBJECT = 8, ENTRY_LIMIT = 1 << 20, UNUSED_RUN = 1024 };
enum { LOCK_HELD = 1, LOCK_WAITER_SHIFT = 6, LOCK_HOLDER = 16, SEARCH_LIMIT = 64 * KIB };

/* The collector marks objects in the low bits. */
uint64_t clr_object_type(struct clr *clr, uint64_t object)
{
    return clr_pointer(clr, object, 0) & ~(uint64_t)7;
}

const struct frame *clr_innermost_frame(const struct thread *thread)
{
    vector_for_each (frame, &thread->frames)
        if (frame->language == LANGUAGE_DOTNET)
            return frame;
    return NULL;
}

/* The table does not say where it ends. A free entry has its object's lowest bit set. */
static void list_contended_monitors(struct clr *clr)
{
    uint64_t table = clr_pointer(clr, clr->layout.sync_table, 0);
    for (int i = 1, unused = 0; i < ENTRY_LIMIT && unused < UNUSED_RUN; i++) {
        uint64_t block = clr_pointer(clr, table, i * ENTRY_SIZE);
        uint64_t object = clr_pointer(clr, table, i * ENTRY_SIZE + ENTRY_OBJECT);
        unused = object ? 0 : unused + 1;
        uint32_t state = block && !(object & 1) ? target_u32(clr->target, block) : 0;
        if (state & LOCK_HELD && state >> LOCK_WAITER_SHIFT)
            map_insert(&clr->monitors, block, NULL)->index = object;
    }
}

static const struct target_thread *holder_of(struct clr *clr, uint64_t block)
{
    return target_thread_by_inner_id(clr->target, (pid_t)clr_pointer(clr, block, LOCK_HOLDER));
}

/* The one contended monitor of another thread that the runtime's innermost frames refer to. */
static const struct map_entry *find_awaited(struct clr *clr, const struct stack *stack)
{
    const struct map_entry *found = NULL;
    vector_for_each (frame, &stack->frames) {
        if (!frame->module)
            break;
        if (frame->module != clr->coreclr || frame->end - frame->sp > SEARCH_LIMIT)
            continue;
        for (uint64_t slot = frame->sp; slot < frame->end; slot += WORD) {
            const struct map_entry *monitor =
                map_find(&clr->monitors, target_u64(clr->target, slot));
            if (!monitor || holder_of(clr, monitor->number) == stack->thread)
                continue;
            if (found && found != monitor)
                return NULL;
            found = monitor;
        }
    }
    return found;
}

/* Up to .NET 9, `lock` calls the runtime from the user's method, with no frame of Monitor's. */
static bool may_be_entering(const struct thread *thread)
{
    const struct frame *frame = clr_innermost_frame(thread);
    return frame && (!string_starts_with(frame->function, "System.Threading.") ||
                     (string_contains(frame->function, ".Monitor.") &&
                      string_contains(frame->function, "Enter")));
}

void clr_describe_wait(struct clr *clr, const struct stack *stack, struct thread *thread)
{
    struct futex_wait wait;
    if (!futex_wait_read(clr->workspace, stack, &wait) || !may_be_entering(thread))
        return;
    if (!EXCHANGE(clr->monitors_read, true))
        list_contended_monitors(clr);
    const struct map_entry *monitor = find_awaited(clr, stack);
    if (!monitor)
        return;

    debug("owner",
          "thread %" PRId64 " is taken to wait for sync block 0x%" PRIx64
          ": it is the only contended one on its stack",
          thread->id, monitor->number);
    struct lock *lock = &thread->waits_for;
    *lock = lock_new(&clr->workspace->report->arena, WAIT_MUTEX, ".NET monitor", monitor->number);
    const struct target_thread *holder = holder_of(clr, monitor->number);
    lock->owner.id = holder ? holder->id : 0;
    lock->name = clr_type_name(clr, clr_object_type(clr, monitor->index));
    lock->basis = BASIS_INFERRED;
    lock->timed = wait.timed;
}
