#include "supervise/worker.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "supervise/census.h"
#include "supervise/system.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>

enum {
    /* It ends a worker whose parent has died. Unlike SIGKILL, it can be put off for a moment. */
    ORPHAN_SIGNAL = SIGPWR,
    EXIT_OUT_OF_MEMORY = 2, /* see memory_exhausted() */
};

/* In a worker, its end of the channel. */
static int own_channel = -1;

/* A signal that is meant for the job, such as Ctrl-C or Ctrl-Z, must not cost a report. */
static void isolate(pid_t parent)
{
    setpgid(0, 0);
    sigset_t blocked;
    sigfillset(&blocked);
    sigdelset(&blocked, ORPHAN_SIGNAL);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    prctl(PR_SET_PDEATHSIG, ORPHAN_SIGNAL);
    if (getppid() != parent)
        _exit(OUTCOME_FAILED);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    /* If memory is short, the worker should go before the command or its supervisor. */
    proc_adjust_own_oom_score("1000");
}

bool worker_start(struct worker *worker, int64_t time_limit_ms, worker_function *work,
                  void *context, struct error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return error_set_errno(error, "the analysis could not start");
    AUTO_CLOSE int ours = ends[0];
    AUTO_CLOSE int theirs = ends[1];

    pid_t parent = getpid();
    pid_t pid = fork();
    if (pid < 0)
        return error_set_errno(error, "the analysis could not start");
    if (pid == 0) {
        close(ours);
        isolate(parent);
        own_channel = theirs;
        _exit(work(theirs, context));
    }
    *worker = (struct worker){
        .pid = pid,
        .channel = TAKE_FD(ours),
        .time_limit_ms = time_limit_ms,
        .deadline = clock_monotonic_ms() + time_limit_ms,
    };
    return true;
}

/* No rlimit will do: each counts the files that are mapped too. */
static struct {
    int statm;
    uint64_t most;
} memory_limit = {.statm = -1};

/* It may be called in a signal handler. */
static uint64_t own_memory(void)
{
    char text[128];
    ssize_t size = pread(memory_limit.statm, text, sizeof text, 0);
    struct slice fields = {text, (size_t)MAX(size, 0)};
    uint64_t pages[3] = {0}; /* mapped, resident, and of files among those */
    array_for_each (count, pages) {
        slice_skip_spaces(&fields);
        slice_take_decimal(&fields, count);
    }
    return (pages[1] - pages[2]) * (uint64_t)getpagesize();
}

static void check_memory(UNUSED int signal)
{
    int saved_errno = errno;
    if (own_memory() > memory_limit.most)
        _exit(EXIT_OUT_OF_MEMORY);
    errno = saved_errno;
}

void worker_limit_memory(uint64_t allowance)
{
    enum { CHECK_INTERVAL_US = 1000 };
    if (memory_limit.statm < 0)
        memory_limit.statm = file_open(AT_FDCWD, "/proc/self/statm", O_RDONLY);
    memory_limit.most = allowance ? own_memory() + allowance : UINT64_MAX;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = check_memory, .sa_flags = SA_RESTART},
              NULL);
    signal_mask_one(SIG_UNBLOCK, SIGALRM);
    struct timeval interval = {.tv_usec = allowance ? CHECK_INTERVAL_US : 0};
    setitimer(ITIMER_REAL, &(struct itimerval){interval, interval}, NULL);
}

bool worker_send(int channel, enum worker_message message)
{
    return send(channel, &(char){(char)message}, 1, MSG_NOSIGNAL) == 1;
}

enum worker_message worker_receive(int channel)
{
    uint8_t message;
    return file_read_fully(channel, &message, 1) == 1 ? message : WORKER_HAS_HUNG_UP;
}

void worker_begin_delivery(void)
{
    if (worker_send(own_channel, WORKER_DELIVERS))
        worker_receive(own_channel);
}

void worker_allow_delivery(struct worker *worker, int64_t time_limit_ms)
{
    worker->delivering = true;
    worker->deadline = MAX(worker->deadline, clock_monotonic_ms() + time_limit_ms);
    worker_send(worker->channel, WORKER_DELIVERS);
}

static void worker_forget(struct worker *worker)
{
    close_at(&worker->channel);
    *worker = (struct worker){.channel = -1};
}

void worker_abandon(struct worker *worker, struct error *error)
{
    kill(worker->pid, SIGKILL);
    killpg(worker->pid, SIGKILL);
    if (worker->delivering)
        error_set(error, "the delivery passed its deadline");
    else
        error_set(error, "the analysis passed its deadline of %s",
                  text_duration(worker->time_limit_ms).text);
    worker_forget(worker);
}

bool worker_finish(struct worker *worker, int status, enum outcome *outcome, struct error *error)
{
    const char *work = worker->delivering ? "the delivery" : "the analysis";
    worker_forget(worker);
    int code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
    if (code >= OUTCOME_FAILED && code <= OUTCOME_REPORTED) {
        *outcome = code;
        return true;
    }
    if (code == EXIT_OUT_OF_MEMORY)
        return error_set(error, "%s ran out of memory", work);
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
        return error_set(error, "%s was killed, perhaps for lack of memory", work);
    return error_set(error, "%s crashed (%s)", work,
                     WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "unexpected exit");
}

bool worker_await(struct worker *worker, enum outcome *outcome, struct error *error)
{
    if (!socket_await_input(worker->channel, clock_ms_until(worker->deadline))) {
        worker_abandon(worker, error);
        return false;
    }
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(worker->pid, &status, 0));
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGPIPE)
        raise(SIGPIPE);
    return worker_finish(worker, status, outcome, error);
}

void worker_lift_deadline(int channel)
{
    shutdown(channel, SHUT_WR);
    signal_mask_one(SIG_UNBLOCK, SIGPIPE);
}
