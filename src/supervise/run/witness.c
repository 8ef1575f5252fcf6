#include "supervise/run/witness.h"

#include "base/clock.h"
#include "supervise/census.h"
#include "supervise/system.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum { WATCH_INTERVAL_MS = 100, ANSWER_PATIENCE_MS = SECOND_MS, STOP_PATIENCE_MS = 10 * SECOND_MS };

struct witness_question {
    int signal; /* 0 asks it to watch `pid` */
    pid_t pid;
    int patience_ms;
};

static bool take_signal(const struct witness_question *question)
{
    sigset_t wanted = signal_set_of(question->signal);
    struct timespec patience = clock_timespec(question->patience_ms);
    for (siginfo_t info; sigtimedwait(&wanted, &info, &patience) > 0;)
        if (info.si_pid == question->pid)
            return true;
    return false;
}

/* A tracee that has been continued or killed waits for its tracer, with the signal pending. */
static bool is_still_stopped(pid_t pid)
{
    struct proc_status status;
    return !proc_read_status(pid, &status) ||
           ((status.state == 't' || status.state == 'T') &&
            !(status.pending & (signal_bit(SIGCONT) | signal_bit(SIGKILL))));
}

/* It goes on until the next question, as one SIGCONT could come before the relay stops. */
static void watch(int channel, pid_t command)
{
    while (!socket_await_input(channel, WATCH_INTERVAL_MS))
        if (!is_still_stopped(command))
            kill(getppid(), SIGCONT);
}

/* `pkill -f` matches the command line, which lies where the kernel put the arguments. */
static void take_own_name(void)
{
    prctl(PR_SET_NAME, WITNESS_NAME);
    AUTO_ARENA struct arena scratch = {0};
    struct slice line = proc_read(&scratch, getpid(), "cmdline");
    if (strcmp(line.data, program_invocation_name) != 0)
        return;
    memset(program_invocation_name, 0, line.size);
    snprintf(program_invocation_name, line.size, WITNESS_NAME);
}

static _Noreturn void witness_main(int channel)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(channel, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    take_own_name();

    for (struct witness_question question; recv(STDIN_FILENO, &question, sizeof question, 0) > 0;) {
        if (question.signal) {
            bool heard = take_signal(&question);
            send(STDIN_FILENO, &heard, sizeof heard, 0);
        } else {
            watch(STDIN_FILENO, question.pid);
        }
    }
    _exit(0);
}

struct witness witness_start(void)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return (struct witness){0};
    AUTO_CLOSE int ours = ends[0];
    AUTO_CLOSE int theirs = ends[1];
    pid_t pid = fork();
    if (pid == 0)
        witness_main(theirs);
    return pid > 0 ? (struct witness){pid, TAKE_FD(ours)} : (struct witness){0};
}

void witness_dismiss(struct witness *witness)
{
    if (!witness->pid)
        return;
    /* One that was killed may have been reaped, and its id given to another. */
    if (waitpid(witness->pid, NULL, WNOHANG) == 0) {
        kill(witness->pid, SIGKILL);
        waitpid(witness->pid, NULL, 0);
    }
    close(witness->channel);
    *witness = (struct witness){0};
}

static bool witness_ask(const struct witness *witness, struct witness_question question)
{
    return witness->pid && send(witness->channel, &question, sizeof question, MSG_NOSIGNAL) > 0;
}

/* The kernel signals a group's newest members first, so the witness has it before we do. */
bool witness_heard(struct witness *witness, int signal, pid_t sender, int patience_ms)
{
    if (!witness_ask(witness, (struct witness_question){signal, sender, patience_ms}))
        return false;
    /* SIGSTOP cannot be blocked, and a SIGCONT for the relay alone leaves it in force. */
    if (!socket_await_input(witness->channel, ANSWER_PATIENCE_MS))
        tgkill(witness->pid, witness->pid, SIGCONT);

    bool heard = false;
    if (!socket_await_input(witness->channel, STOP_PATIENCE_MS) ||
        recv(witness->channel, &heard, sizeof heard, 0) <= 0)
        witness_dismiss(witness);
    return heard;
}

void witness_watch(const struct witness *witness, pid_t command)
{
    witness_ask(witness, (struct witness_question){.pid = command});
}
