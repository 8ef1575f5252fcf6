#include "supervise/run/relay.h"

#include "base/clock.h"
#include "supervise/system.h"

#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum {
    /* The rest of the job got the stop signal too, and needs its tracer to act on it. */
    STOP_GRACE_MS = 30,
    SHELL_SIGNAL_BASE = 128,
};

void relay_open(struct relay *relay, pid_t command, int signals)
{
    *relay = (struct relay){.command = command, .witness = witness_start(), .signals = signals};
}

void relay_close(struct relay *relay)
{
    witness_dismiss(&relay->witness);
    close(relay->signals);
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
        relay->origins[signal] =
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
    bool heard = witness_heard(&relay->witness, signal, sender);
    sigset_t pending;
    if (heard && sigpending(&pending) == 0 && sigismember(&pending, signal))
        relay->merged_senders[signal] = sender;
    return heard || merged || is_from_terminal(info);
}

static void relay_signal(struct relay *relay, const struct signalfd_siginfo *info)
{
    if (is_for_supervisor(info) || !relay->command)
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
        pass_on(relay, info);
    } else if (getppid() > 1 && relay->witness.pid) {
        kill(getppid(), signal); /* it is for its parent, as when an X server says it is ready */
    }
}

void relay_signals(struct relay *relay)
{
    struct signalfd_siginfo signals[16];
    ssize_t size = read(relay->signals, signals, sizeof signals);
    for (ssize_t i = 0; i < size / (ssize_t)sizeof *signals; i++)
        relay_signal(relay, &signals[i]);
}

bool relay_restore_origin(const struct relay *relay, siginfo_t *info)
{
    if (info->si_code != SI_USER || info->si_pid != getpid())
        return false;
    const struct origin *origin = &relay->origins[info->si_signo];
    info->si_pid = origin->pid;
    info->si_uid = origin->uid;
    info->si_code = origin->code;
    return true;
}

void relay_note_stop(struct relay *relay, int signal)
{
    relay->stop_signal = signal;
    relay->stop_at = signal ? clock_monotonic_ms() + STOP_GRACE_MS : 0;
}

/* Takes the default action of a signal. PID 1 is immune to it. */
static void suffer(int number)
{
    signal(number, SIG_DFL);
    raise(number);
    signal_mask_one(SIG_UNBLOCK, number);
    signal_mask_one(SIG_BLOCK, number);
}

void relay_follow_stop(struct relay *relay)
{
    /* A stop signal would discard a SIGCONT that has yet to be passed on. */
    sigset_t pending;
    if (!relay->stop_at || clock_ms_until(relay->stop_at) > 0 || sigpending(&pending) < 0 ||
        sigismember(&pending, SIGCONT))
        return;
    relay->stop_at = 0;
    witness_watch(&relay->witness, relay->command);
    suffer(relay->stop_signal);
}

int relay_shell_status(int status)
{
    return WIFSIGNALED(status) ? SHELL_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}

int relay_end(int status)
{
    if (WIFSIGNALED(status)) {
        prctl(PR_SET_DUMPABLE, 0); /* or our core would take the place of the command's */
        suffer(WTERMSIG(status));
    }
    return relay_shell_status(status);
}
