/* The steps of --timeout: report on the tree, ask it to end, and then make it. */
#include "base/clock.h"
#include "supervise/run/state.h"

enum { GRACE_MS = 2 * SECOND_MS };

/* Parents come first, so that a script does not go on to its next command. */
static void signal_family(struct supervisor *supervisor, int signal)
{
    AUTO_VECTOR pid_list family = {0};
    proc_list_family(supervisor->relay.command, getpid(), &family);
    if (family.count == 0 && supervisor->relay.command)
        vector_append(NULL, &family, supervisor->relay.command);
    vector_for_each (pid, &family) {
        kill(*pid, signal);
        kill(*pid, SIGCONT);
    }
    supervisor->timeout.due = clock_monotonic_ms() + GRACE_MS;
}

static bool is_phase_over(const struct supervisor *supervisor)
{
    bool due = supervisor->timeout.due && clock_ms_until(supervisor->timeout.due) == 0;
    switch (supervisor->timeout.phase) {
    case TIMEOUT_PENDING:
        return due && !supervisor->command.ended;
    case TIMEOUT_REPORTING:
        return supervisor->jobs.count == 0;
    case TIMEOUT_TERMINATING:
    case TIMEOUT_KILLING:
        return due || (supervisor->command.ended && supervisor->tree.processes.count == 0);
    default:
        return false;
    }
}

void timeout_advance(struct supervisor *supervisor)
{
    while (is_phase_over(supervisor)) {
        supervisor->timeout.due = 0;
        switch (++supervisor->timeout.phase) {
        case TIMEOUT_REPORTING:
            supervisor->closing = true;
            jobs_add_family(supervisor, OCCASION_TIMEOUT);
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
