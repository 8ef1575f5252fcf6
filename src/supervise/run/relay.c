#include "supervise/run/relay.h"

#include "base/clock.h"
#include "supervise/run/streams.h"
#include "supervise/run/supervisor.h"
#include "supervise/system.h"

#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum { IN_TURN_MS = 200 };

bool relay_open(struct relay *relay, const struct link *link, pid_t command)
{
    sigset_t all;
    sigfillset(&all);
    int signals = signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK);
    if (signals < 0)
        return false;
    prctl(PR_SET_NAME, RELAY_NAME);
    proc_ensure_mounted();
    streams_close_inherited();
    *relay = (struct relay){
        .link = link, .command = command, .witness = witness_start(), .signals = signals};
    return true;
}

/* Our children's SIGCHLD, and a SIGPIPE or SIGXFSZ from our own writing. */
static bool is_for_supervisor(const struct signalfd_siginfo *info)
{
    return (info->ssi_signo == SIGCHLD && info->ssi_code > 0) || (pid_t)info->ssi_pid == getpid();
}

/* A command that makes a group of its own would, alone and as the leader, have stayed in ours. */
static bool command_misses_group_signals(const struct relay *relay)
{
    return getpgrp() == getpid() && getpgid(relay->command) != getpgrp();
}

static void pass_on(struct relay *relay, const struct signalfd_siginfo *info)
{
    int signal = (int)info->ssi_signo;
    if (info->ssi_code == SI_QUEUE) {
        siginfo_t queued = {.si_signo = signal, .si_code = SI_QUEUE};
        queued.si_pid = (pid_t)info->ssi_pid;
        queued.si_uid = info->ssi_uid;
        memcpy(&queued.si_value, &info->ssi_ptr, sizeof queued.si_value);
        syscall(SYS_rt_sigqueueinfo, relay->command, signal, &queued);
    } else {
        relay->link->shared->origins[signal] =
            (struct origin){(pid_t)info->ssi_pid, info->ssi_uid, info->ssi_code};
        kill(relay->command, signal);
    }
}

static bool is_from_terminal(const struct signalfd_siginfo *info)
{
    int signal = (int)info->ssi_signo;
    return info->ssi_code == SI_KERNEL &&
           (signal == SIGINT || signal == SIGQUIT || signal == SIGTSTP || signal == SIGTTIN ||
            signal == SIGTTOU || signal == SIGWINCH);
}

/*
 * Standard signals do not queue, so the witness may have got two as one. The second then comes to
 * us before its answer does.
 */
static bool was_sent_to_group(struct relay *relay, const struct signalfd_siginfo *info)
{
    int signal = (int)info->ssi_signo;
    pid_t sender = (pid_t)info->ssi_pid;
    bool merged =
        signal < SIGRTMIN && EXCHANGE(relay->merged_senders[signal], 0) == sender && sender;
    bool heard = witness_heard(&relay->witness, signal, sender, 0);
    sigset_t pending;
    if (heard && sigpending(&pending) == 0 && sigismember(&pending, signal))
        relay->merged_senders[signal] = sender;
    return heard || merged || is_from_terminal(info);
}

/*
 * systemd and Slurm end a job by signalling each of its processes in turn. The command then gets a
 * SIGTERM of its own, and many programs take a second for an order to quit at once.
 */
static bool was_sent_to_each(struct relay *relay, const struct signalfd_siginfo *info)
{
    return info->ssi_signo == SIGTERM &&
           witness_heard(&relay->witness, SIGTERM, (pid_t)info->ssi_pid, IN_TURN_MS);
}

static void relay_signal(struct relay *relay, const struct signalfd_siginfo *info)
{
    if (is_for_supervisor(info) || relay->ended)
        return;
    int signal = (int)info->ssi_signo;
    pid_t sender = (pid_t)info->ssi_pid;
    bool to_group = was_sent_to_group(relay, info);
    if (sender && sender == relay->witness.pid)
        return;

    if (to_group) {
        if (command_misses_group_signals(relay))
            pass_on(relay, info);
    } else if (sender != relay->command) {
        if (!was_sent_to_each(relay, info))
            pass_on(relay, info);
    } else if (getppid() > 1 && relay->witness.pid) {
        kill(getppid(), signal); /* it is for its parent, as when an X server says it is ready */
    }
}

static void relay_signals(struct relay *relay)
{
    struct signalfd_siginfo signals[16];
    ssize_t size = read(relay->signals, signals, sizeof signals);
    for (ssize_t i = 0; i < size / (ssize_t)sizeof *signals; i++)
        relay_signal(relay, &signals[i]);
}

/* As PID 1, this also reaps orphans. */
static void reap_children(struct relay *relay)
{
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED)) > 0;) {
        if (pid != relay->command || relay->ended)
            continue;
        relay->stop_signal = WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
        if (WIFEXITED(status) || WIFSIGNALED(status)) {
            relay->ended = true;
            relay->status = status;
            relay->supervised = relay->supervised && link_send(relay->link, &status);
        }
    }
}

/* Takes the default action of a signal. PID 1 is immune to it. */
static void suffer(int number)
{
    signal(number, SIG_DFL);
    raise(number);
    signal_mask_one(SIG_UNBLOCK, number);
    signal_mask_one(SIG_BLOCK, number);
}

static void follow_stop(struct relay *relay)
{
    /* A stop signal would discard a SIGCONT that has yet to be passed on. */
    sigset_t pending;
    if (!relay->stop_signal || sigpending(&pending) < 0 || sigismember(&pending, SIGCONT))
        return;
    witness_watch(&relay->witness, relay->command);
    suffer(EXCHANGE(relay->stop_signal, 0));
}

/* Returns false if a supervisor that was killed has left a deadline, and that has passed. */
static bool await_news(struct relay *relay, int64_t deadline)
{
    struct pollfd sources[] = {
        {.fd = relay->signals, .events = POLLIN},
        {.fd = relay->supervised ? relay->link->socket : -1, .events = POLLRDHUP},
    };
    /* A supervisor that exits hangs up a moment before the command's end can be seen. */
    bool keeps_time = deadline && !relay->supervised && !relay->link->shared->ended_in_time;
    int ready = poll(sources, COUNT_OF(sources), keeps_time ? clock_ms_until(deadline) : -1);
    if (sources[1].revents)
        relay->supervised = false;
    return ready != 0;
}

int relay_run(struct relay *relay, int64_t timeout_ms)
{
    int64_t deadline = timeout_ms ? clock_monotonic_ms() + timeout_ms : 0;
    bool *timed_out = &relay->link->shared->timed_out;
    relay->supervised = true;
    while (relay->supervised || !(relay->ended || *timed_out)) {
        if (!await_news(relay, deadline))
            *timed_out = true;
        relay_signals(relay);
        reap_children(relay);
        follow_stop(relay);
    }
    witness_dismiss(&relay->witness);

    if (*timed_out) {
        if (!relay->ended)
            kill(relay->command, SIGKILL);
        return EXIT_TIMED_OUT;
    }
    if (WIFSIGNALED(relay->status)) {
        prctl(PR_SET_DUMPABLE, 0); /* or our core would take the place of the command's */
        suffer(WTERMSIG(relay->status));
    }
    return status_as_in_shell(relay->status);
}

bool relay_restore_origin(const struct link *link, pid_t relay, siginfo_t *info)
{
    if (!relay || info->si_code != SI_USER || info->si_pid != relay)
        return false;
    const struct origin *origin = &link->shared->origins[info->si_signo];
    info->si_pid = origin->pid;
    info->si_uid = origin->uid;
    info->si_code = origin->code;
    return true;
}

/* The command is the child that was started just before the witness. */
pid_t relay_find_command(pid_t pid)
{
    struct proc_stat stat;
    if (!proc_read_stat(pid, &stat) || strcmp(stat.name, RELAY_NAME) != 0)
        return 0;
    AUTO_VECTOR pid_list family = {0};
    proc_list_family(pid, 0, &family);
    pid_t previous = 0;
    vector_for_each (member, &family) {
        if (!proc_read_stat(*member, &stat) || stat.parent != pid)
            continue;
        if (strcmp(stat.name, WITNESS_NAME) == 0)
            return previous;
        previous = *member;
    }
    return 0;
}
