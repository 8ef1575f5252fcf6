#include "supervise/ptrace/stop.h"

#include "base/clock.h"
#include "base/map.h"
#include "supervise/ptrace/restart.h"

enum {
    /* A runnable thread stops as soon as it gets a CPU; one in state D may never. */
    RUNNABLE_PATIENCE_MS = 2 * SECOND_MS,
    SLEEPER_PATIENCE_MS = 20,
    POLL_INTERVAL_US = 20,
    /* Each round finds the threads that were started during the one before. */
    ROUND_LIMIT = 16,
};

struct stopping {
    pid_t pid;
    const struct stop_request *request;
    held_threads *threads;
    struct map seen;
    bool seizing;
    size_t seized, refused;
};

static void list_new_threads(struct stopping *stopping, pid_list *fresh)
{
    AUTO_ARENA struct arena scratch = {0};
    number_list ids = {0};
    for (size_t i = 0; i < MIN(stopping->request->count, STOP_CHOICE_LIMIT); i++)
        if (tgkill(stopping->pid, stopping->request->chosen[i], 0) == 0 || errno == EPERM)
            vector_append(&scratch, &ids, stopping->request->chosen[i]);
    if (stopping->request->count == 0)
        ids = proc_list(&scratch, "/proc/%d/task", stopping->pid);

    vector_for_each (id, &ids) {
        bool added;
        map_insert(&stopping->seen, (uint64_t)*id, &added);
        if (added)
            vector_append(NULL, fresh, *id);
    }
}

static bool become_tracer(struct stopping *stopping, pid_t id)
{
    bool seized = tracee_seize(id, 0);
    stopping->seized += seized;
    stopping->refused += !seized && errno != ESRCH;
    return seized;
}

/* Here `stopped` means that it is to be. */
static struct held_thread plan_stop(struct stopping *stopping, pid_t id)
{
    struct held_thread thread = {.id = id};
    if (stopping->seizing && !become_tracer(stopping, id))
        return thread;
    if (stopping->seizing || !tracee_get_registers(id, &thread.registers)) {
        enum stop_cost cost = restart_foresee(id);
        thread.spared =
            stopping->request->gently ? cost != STOP_IS_FREE : cost == STOP_CUTS_TRANSFER;
    }
    thread.stopped = !thread.spared;
    return thread;
}

/* A thread that is stopped after an exec refuses every request until its stop is collected. */
static bool may_yet_stop(pid_t id, int64_t waited_ms)
{
    struct proc_status status;
    if (!proc_read_status(id, &status) || !status.has_memory)
        return false;
    bool stuck = status.state == 'D' || status.state == 't';
    return waited_ms < (stuck ? SLEEPER_PATIENCE_MS : RUNNABLE_PATIENCE_MS);
}

static bool await_stop(struct held_thread *thread, int64_t start)
{
    for (bool hopeful = true; !tracee_get_registers(thread->id, &thread->registers);) {
        if (!hopeful)
            return false;
        hopeful = may_yet_stop(thread->id, clock_monotonic_ms() - start);
        usleep(POLL_INTERVAL_US);
    }
    thread->extra = machine_get_extra_registers(thread->id);
    restart_after_stop(thread->id, &thread->registers);
    return true;
}

/* All that is slow comes before the first interrupt, so that the process is held briefly. */
static bool stop_new_threads(struct stopping *stopping)
{
    AUTO_VECTOR pid_list fresh = {0};
    list_new_threads(stopping, &fresh);
    AUTO_VECTOR held_threads round = {0};
    vector_for_each (id, &fresh)
        vector_append(NULL, &round, plan_stop(stopping, *id));

    /*
     * An interrupt would end the writing of a core. For a thread that has stopped already it would
     * stay pending, and cut short the call that the thread is about to make.
     */
    bool dumping = round.count > 0 && proc_is_dumping_core(stopping->pid);
    vector_for_each (thread, &round)
        thread->stopped =
            thread->stopped && (tracee_get_registers(thread->id, &thread->registers) ||
                                (!dumping && tracee_interrupt(thread->id)));

    int64_t start = clock_monotonic_ms();
    vector_for_each (thread, &round) {
        thread->stopped = thread->stopped && await_stop(thread, start);
        if (thread->stopped || proc_is_alive(thread->id))
            vector_append(NULL, stopping->threads, *thread);
    }
    return fresh.count > 0;
}

static void stop_threads(struct stopping *stopping)
{
    for (int round = 0; round < ROUND_LIMIT && stop_new_threads(stopping); round++)
        continue;
    map_free(&stopping->seen);

    struct held_thread *first = stopping->threads->items;
    siginfo_t info;
    if (first && tracee_get_signal(first->id, &info))
        first->suspended = tracee_is_suspension(&info);
}

void stop_traced(pid_t pid, const struct stop_request *request, held_threads *threads)
{
    stop_threads(&(struct stopping){.pid = pid, .request = request, .threads = threads});
}

bool stop_untraced(pid_t pid, const struct stop_request *request, held_threads *threads)
{
    struct stopping stopping = {
        .pid = pid, .request = request, .threads = threads, .seizing = true};
    stop_threads(&stopping);
    return stopping.seized > 0 || stopping.refused == 0;
}
