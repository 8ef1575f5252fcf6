/* The command's beginning and end, and when its caller may learn of the end. */
#include "base/clock.h"
#include "supervise/ptrace/blocker.h"
#include "supervise/run/pidfd.h"
#include "supervise/run/state.h"
#include "supervise/run/systemd.h"
#include "supervise/system.h"

/* A pidfd cannot wake the inbox. */
enum { LOOK_INTERVAL_MS = 100 };

static bool trace_command(pid_t pid, bool has_proc)
{
    struct error blocker;
    if (!has_proc)
        error_set(&blocker, PROC_MISSING);
    else if (!tracee_can_be_awaited())
        error_set(&blocker, "tracing it needs Linux 4.7 or later");
    else if (blocker_is_seccomp() || !tracee_seize(pid, TRACE_FAMILY))
        blocker_explain_invited(pid, &blocker);
    else
        return true;
    complain("the command runs unwatched: %s.", blocker.message);
    return false;
}

bool command_take(struct supervisor *supervisor, bool has_proc)
{
    for (struct offer offer; link_receive(&supervisor->link, &offer);) {
        bool traced = offer.traceable && trace_command(offer.command, has_proc);
        if (traced)
            tree_add(&supervisor->tree, offer.command)->running = true;
        if (!link_send(&supervisor->link, &traced) || !(traced || offer.relay))
            continue;
        supervisor->command.pid = offer.command;
        supervisor->command.relay = offer.relay;
        supervisor->command.traced = traced;
        supervisor->command.pidfd = -1;
        if (offer.relay)
            inbox_add_socket(supervisor->link.socket);
        else
            close(TAKE_FD(supervisor->link.socket));
        return true;
    }
    return false;
}

/* Workers have inherited the socket, so closing it would not end it. */
static void hang_up(struct link *link)
{
    if (link->socket < 0)
        return;
    shutdown(link->socket, SHUT_RDWR);
    close(TAKE_FD(link->socket));
}

static void end_command(struct supervisor *supervisor, int status)
{
    supervisor->command.phase = COMMAND_ENDED;
    supervisor->command.status = status;
    if (supervisor->timeout.phase == TIMEOUT_PENDING) {
        supervisor->timeout.due = 0;
        supervisor->link.shared->ended_in_time = true;
    }
}

bool command_keep_zombie(struct supervisor *supervisor, struct notice death)
{
    if (!supervisor_is_command(supervisor, death.id) || !supervisor->command.traced)
        return false;
    end_command(supervisor, death.status);
    supervisor->inbox.unreaped = death.id;
    return true;
}

static void end_untraced_command(struct supervisor *supervisor, int status)
{
    aside_take_up_death(supervisor, supervisor->command.pid, status);
    end_command(supervisor, status);
    inbox_ring(); /* for the job to start */
}

/* A relay goes without a word only by SIGKILL, which is meant for the command. */
void command_hear_relay(struct supervisor *supervisor)
{
    pid_t command = supervisor->command.pid;
    bool running = supervisor->command.phase == COMMAND_RUNNING;
    int status;
    if (!link_receive(&supervisor->link, &status)) {
        if (running)
            kill(command, SIGKILL);
        hang_up(&supervisor->link);
    } else if (running) {
        end_untraced_command(supervisor, status);
    }
}

static bool has_awaited_job(const struct supervisor *supervisor)
{
    vector_for_each (job, &supervisor->jobs)
        if (job->awaited)
            return true;
    return false;
}

/*
 * Lets the caller go on, while the supervisor stays with what the command has left running. If that
 * is nothing, the supervisor's own exit does the same, and the caller finds no trace of it.
 */
static void release_caller(struct supervisor *supervisor)
{
    pid_t started = supervisor->command.relay ?: supervisor->command.pid;
    if (supervisor->inbox.unreaped && supervisor->command.status == 0 &&
        !systemd_make_way_for_daemon(started))
        complain_without_waiting("if this unit has Type=forking, give it a PIDFile=. systemd "
                                 "cannot guess the main process while inquest stays with it.");
    supervisor->supervision->settle(supervisor->supervision->context);
    streams_release(&supervisor->streams);
    if (supervisor->inbox.unreaped)
        inbox_reap(&supervisor->inbox, EXCHANGE(supervisor->inbox.unreaped, 0));
    hang_up(&supervisor->link);
    supervisor->command.phase = COMMAND_RELEASED;
}

static void look_at_pidfd(struct supervisor *supervisor)
{
    int pidfd = supervisor->command.pidfd;
    supervisor->command.look_due = 0;
    if (pidfd < 0)
        end_command(supervisor, 0);
    else if (socket_await_input(pidfd, 0))
        end_untraced_command(supervisor, pidfd_exit_status(pidfd, supervisor->command.pid));
    else
        supervisor->command.look_due = clock_monotonic_ms() + LOOK_INTERVAL_MS;
}

void command_advance(struct supervisor *supervisor)
{
    bool out_of_sight = !supervisor->command.traced && supervisor->link.socket < 0;
    if (supervisor->command.phase == COMMAND_RUNNING && out_of_sight &&
        clock_ms_until(supervisor->command.look_due) == 0)
        look_at_pidfd(supervisor);
    if (supervisor->command.phase == COMMAND_ENDED && !has_awaited_job(supervisor) &&
        supervisor->timeout.phase == TIMEOUT_PENDING && supervisor_has_work(supervisor))
        release_caller(supervisor);
}
