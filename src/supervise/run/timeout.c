/* The steps of --timeout: report on the tree, ask it to end, and then make it. */
#include "base/clock.h"
#include "supervise/run/state.h"

enum { GRACE_MS = 2 * SECOND_MS, CORE_POLL_MS = 100 };

/* Parents come first, so that a script does not go on to its next command. */
static void signal_family(struct supervisor *supervisor, int signal)
{
    AUTO_VECTOR pid_list family = {0};
    jobs_list_family(supervisor, &family);
    vector_for_each (pid, &family) {
        if (jobs_spare_core(supervisor, *pid))
            continue;
        kill(*pid, signal);
        kill(*pid, SIGCONT);
    }
    supervisor->timeout.due = clock_monotonic_ms() + GRACE_MS;
}

/* A process that is not traced ends without notice, so this looks again soon. */
static bool are_cores_written(struct supervisor *supervisor)
{
    supervisor->timeout.due = clock_monotonic_ms() + CORE_POLL_MS;
    map_for_each (entry, &supervisor->dumping)
        if (proc_live_thread((pid_t)entry->number))
            return false;
    return supervisor->jobs.count == 0;
}

static bool is_due(const struct supervisor *supervisor)
{
    return supervisor->timeout.due && clock_ms_until(supervisor->timeout.due) == 0;
}

static bool is_phase_over(struct supervisor *supervisor)
{
    bool ended = supervisor->command.phase != COMMAND_RUNNING;
    switch (supervisor->timeout.phase) {
    case TIMEOUT_PENDING:
        return is_due(supervisor);
    case TIMEOUT_EXAMINING:
        return !jobs_have_kind(supervisor, TRIGGER_TIMEOUT);
    case TIMEOUT_REPORTING:
        return supervisor->jobs.count == 0;
    case TIMEOUT_TERMINATING:
    case TIMEOUT_KILLING:
        return is_due(supervisor) || (ended && supervisor->tree.processes.count == 0);
    case TIMEOUT_AWAITING_CORES:
        return are_cores_written(supervisor);
    default:
        return false;
    }
}

void timeout_await_exit(struct supervisor *supervisor)
{
    if (supervisor->timeout.phase == TIMEOUT_PENDING && supervisor->timeout.due)
        supervisor->timeout.due = MAX(supervisor->timeout.due, clock_monotonic_ms() + GRACE_MS);
}

void timeout_advance(struct supervisor *supervisor)
{
    if (jobs_have_crash_of(supervisor, supervisor->command.pid))
        timeout_await_exit(supervisor);
    while (is_phase_over(supervisor)) {
        supervisor->timeout.due = 0;
        switch (++supervisor->timeout.phase) {
        case TIMEOUT_EXAMINING:
            supervisor->link.shared->timed_out = true;
            jobs_add_family(supervisor, TRIGGER_TIMEOUT);
            jobs_advance(supervisor);
            break;
        case TIMEOUT_TERMINATING:
            signal_family(supervisor, SIGTERM);
            break;
        case TIMEOUT_KILLING:
            signal_family(supervisor, SIGKILL);
            break;
        default:
            break;
        }
    }
}
