/*
 * Catching a process in the act, when the supervision finds that it is filling the memory.
 *
 * A snapshot at any moment would show a slow leak's program at rest. So its system calls are
 * followed for a little while, and it is held at the first that makes it larger.
 */
#include "base/clock.h"
#include "base/debug.h"
#include "supervise/run/state.h"

#include <sys/syscall.h>

/* They add about a tenth of a second to the life of a process. */
enum { CALL_STOPS_FOLLOWED = 10000 };

static struct footprint measure(pid_t thread)
{
    AUTO_ARENA struct arena scratch = {0};
    struct slice status = proc_read(&scratch, thread, "status");
    return (struct footprint){(int64_t)proc_number(status, "VmData:"),
                              (int64_t)proc_number(status, "RssAnon:")};
}

/* A program that is filling a mapping which it had already may ask for a little on the side. */
static bool accounts_for_growth(struct footprint before, struct footprint after)
{
    enum { MOST_TOUCHED_PER_ASKED = 4 };
    int64_t asked = after.asked_kib - before.asked_kib;
    return asked * MOST_TOUCHED_PER_ASKED >= after.touched_kib - before.touched_kib;
}

/* `allocator` is the thread that was caught, or 0. Returns whether a job now holds the process. */
static bool take_up(struct supervisor *supervisor, pid_t allocator)
{
    struct trigger trigger = trigger_of(TRIGGER_GROWTH, EXCHANGE(supervisor->growth.followed, 0));
    supervisor->growth.patience_due = 0;
    trigger.allocator = allocator;
    trigger.stays_held = supervisor->growth.urgent;
    debug("memory", "process %d is looked at, %s", trigger.pid,
          allocator ? "as it asks for more" : "though it was not seen to ask for more");
    if (!tree_find_process(&supervisor->tree, trigger.pid) ||
        jobs_have_crash_of(supervisor, trigger.pid) || jobs_spare_core(supervisor, trigger.pid))
        return false;
    jobs_add(supervisor, trigger, 0);

    /* It would fill what room is left in the time that a worker takes to start. */
    AUTO_VECTOR held_threads threads = {0};
    if (trigger.stays_held)
        stop_traced(trigger.pid, &(struct stop_request){.gently = true}, &threads);
    return true;
}

/*
 * Calls show only once a thread has been stopped and resumed. An event loop is nearly always in a
 * call that a gentle stop spares, so the first thread is not spared.
 */
static void follow(struct supervisor *supervisor, pid_t pid, int64_t patience_ms)
{
    supervisor->growth.followed = pid;
    supervisor->growth.patience_due = clock_monotonic_ms() + patience_ms;
    /* Where requests come quickly, what is touched from one to the next can be measured whole. */
    supervisor->growth.skips_request = supervisor->growth.urgent;
    supervisor->growth.stops_left = CALL_STOPS_FOLLOWED;
    AUTO_VECTOR held_threads threads = {0};
    stop_traced(pid, &(struct stop_request){.count = 1, .chosen = {pid}}, &threads);
    stop_traced(pid, &(struct stop_request){.gently = true}, &threads);
    supervisor->growth.footprint = measure(proc_live_thread(pid));
}

static bool may_map_memory(long call)
{
    return call == SYS_brk || call == SYS_mmap || call == SYS_mremap || call == SYS_mprotect;
}

bool growth_at_call(struct supervisor *supervisor, const struct tree_thread *thread)
{
    struct user_regs_struct registers;
    struct call call;
    if (thread->process->pid != supervisor->growth.followed ||
        !tracee_get_registers(thread->id, &registers) ||
        !machine_get_call(thread->id, &registers, &call))
        return false;
    if (may_map_memory(call.number)) {
        struct footprint now = measure(thread->id), *last = &supervisor->growth.footprint;
        if (now.asked_kib <= last->asked_kib)
            last->asked_kib = now.asked_kib;
        else if (!EXCHANGE(supervisor->growth.skips_request, false) &&
                 accounts_for_growth(*last, now))
            return take_up(supervisor, thread->id);
        else
            *last = now;
    }
    return --supervisor->growth.stops_left == 0 && take_up(supervisor, 0);
}

/* The command; once that has ended, something that it has left running. */
static pid_t find_representative(const struct supervisor *supervisor)
{
    const struct map_entry *any = map_next(&supervisor->tree.processes, NULL);
    if (supervisor->command.phase == COMMAND_RUNNING || !any ||
        tree_find_process(&supervisor->tree, supervisor->command.pid))
        return supervisor->command.pid;
    return (pid_t)any->number;
}

static void look(struct supervisor *supervisor)
{
    const struct supervision *supervision = supervisor->supervision;
    struct growth_order order =
        supervision->look_at_memory(supervision->context, find_representative(supervisor),
                                    &supervisor->tree.processes, supervisor->growth.held_ms);
    supervisor->growth.look_due = clock_monotonic_ms() + order.next_look_ms;
    if (!order.grower)
        return;
    supervisor->growth.urgent = order.urgent;
    if (supervisor->growth.followed == order.grower || order.patience_ms == 0) {
        supervisor->growth.followed = order.grower;
        take_up(supervisor, 0);
    } else if (!jobs_spare_core(supervisor, order.grower)) {
        follow(supervisor, order.grower, order.patience_ms);
    }
}

/* No look is taken while a worker is at this: its own memory would count as growth. */
int64_t growth_next_duty(const struct supervisor *supervisor)
{
    if (supervisor->timeout.phase != TIMEOUT_PENDING || jobs_have_kind(supervisor, TRIGGER_GROWTH))
        return 0;
    return deadline_earlier(supervisor->growth.look_due, supervisor->growth.patience_due);
}

void growth_advance(struct supervisor *supervisor)
{
    int64_t due = growth_next_duty(supervisor);
    if (!due || clock_ms_until(due) > 0)
        return;
    if (due == supervisor->growth.patience_due)
        take_up(supervisor, 0);
    else
        look(supervisor);
}
