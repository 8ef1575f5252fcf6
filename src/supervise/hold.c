#include "supervise/hold.h"

#include "base/file.h"
#include "supervise/ptrace/blocker.h"
#include "supervise/worker.h"

#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum { ATTEMPTS = 3 };

struct hold {
    pid_t pid;
    const struct stop_request *request;
    hold_inspector *inspect;
    void *context;

    sigset_t signal_mask;
    pid_t tracer;
    bool allowed;
    const char *futile; /* why there was nothing to inspect */
};

static bool send_bytes(int channel, const void *bytes, size_t size)
{
    return file_write_all(channel, (struct slice){bytes, size});
}

static bool receive_bytes(int channel, void *into, size_t size)
{
    return file_read_fully(channel, into, size) == (ssize_t)size;
}

void hold_answer(int channel, pid_t pid)
{
    struct stop_request request;
    if (!receive_bytes(channel, &request, sizeof request))
        return;
    AUTO_VECTOR held_threads threads = {0};
    stop_traced(pid, &request, &threads);
    if (send_bytes(channel, &threads.count, sizeof threads.count))
        send_bytes(channel, threads.items, threads.count * sizeof *threads.items);
}

static bool receive_threads(int channel, held_threads *threads)
{
    size_t count;
    if (!receive_bytes(channel, &count, sizeof count))
        return false;
    while (threads->count < count)
        vector_push(NULL, threads);
    return receive_bytes(channel, threads->items, count * sizeof *threads->items);
}

static bool has_stopped_thread(const held_threads *threads)
{
    vector_for_each (thread, threads)
        if (thread->stopped)
            return true;
    return false;
}

static void inspect_threads(struct hold *hold, const held_threads *threads)
{
    if (threads->count == 0)
        hold->futile = "it has exited";
    else if (!has_stopped_thread(threads) && proc_is_dumping_core(hold->pid))
        hold->futile = "it has crashed and is writing a core dump, which a stop would cut short";
    else
        hold->inspect(threads, hold->context);
}

static bool hold_through_supervisor(int channel, struct hold *hold, struct error *error)
{
    AUTO_VECTOR held_threads threads = {0};
    if (!worker_send(channel, WORKER_HOLDS) ||
        !send_bytes(channel, hold->request, sizeof *hold->request) ||
        !receive_threads(channel, &threads))
        return error_set(error, "the supervisor of process %d has gone", hold->pid);
    inspect_threads(hold, &threads);
    worker_send(channel, WORKER_RELEASES);
    return true;
}

static bool has_other_tracer(const struct hold *hold)
{
    struct proc_status status;
    return proc_read_status(proc_live_thread(hold->pid), &status) && status.tracer != 0;
}

/*
 * The tracer is a thread that lets go by ending. The kernel then detaches everything as it was,
 * even a thread that never stopped, which PTRACE_DETACH refuses to do. So the usual release is the
 * same as the one when inquest is killed.
 */
static void *trace(void *argument)
{
    struct hold *hold = argument;
    hold->tracer = gettid();
    AUTO_VECTOR held_threads threads = {0};
    /* Another tracer, such as a second inquest, may leave between a refusal and the look for it. */
    for (int attempt = 0; attempt < ATTEMPTS && !hold->allowed; attempt++) {
        threads.count = 0;
        hold->allowed = stop_untraced(hold->pid, hold->request, &threads) || has_other_tracer(hold);
    }
    /* Dying any earlier could leave a thread with an EINTR that has not been undone. */
    pthread_sigmask(SIG_SETMASK, &hold->signal_mask, NULL);
    if (hold->allowed)
        inspect_threads(hold, &threads);
    return NULL;
}

/* An exec in the target waits until the threads that it kills are reaped, and blocks a seize. */
static void reap_dead_tracees(void)
{
    for (siginfo_t info = {0};; info = (siginfo_t){0}) {
        waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT | __WALL);
        if (info.si_code != CLD_EXITED && info.si_code != CLD_KILLED)
            return;
        waitpid(info.si_pid, NULL, __WALL);
    }
}

static void await_tracer(pthread_t thread, const struct hold *hold)
{
    for (;;) {
        struct timespec soon;
        clock_gettime(CLOCK_REALTIME, &soon);
        soon.tv_sec++;
        if (pthread_timedjoin_np(thread, NULL, &soon) != ETIMEDOUT)
            break;
        reap_dead_tracees();
    }
    /* A thread can be joined shortly before the kernel detaches its tracees. */
    while (tgkill(getpid(), hold->tracer, 0) == 0)
        sched_yield();
}

static bool hold_directly(struct hold *hold, struct error *error)
{
    if (blocker_is_seccomp())
        return blocker_explain(hold->pid, error);

    /* A heap of the tracer's own would grow by a system call a page, while the process waits. */
    mallopt(M_ARENA_MAX, 1);
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &hold->signal_mask);
    pthread_t thread;
    int failure = pthread_create(&thread, NULL, trace, hold);
    if (!failure)
        await_tracer(thread, hold);
    pthread_sigmask(SIG_SETMASK, &hold->signal_mask, NULL);

    if (failure)
        return error_set(error, "cannot start a thread: %s", strerror(failure));
    return hold->allowed || blocker_explain(hold->pid, error);
}

bool hold_while(const struct holder *holder, const struct stop_request *request,
                hold_inspector *inspect, void *context, struct error *error)
{
    struct hold hold = {
        .pid = holder->pid, .request = request, .inspect = inspect, .context = context};
    bool held = holder->supervisor >= 0 ? hold_through_supervisor(holder->supervisor, &hold, error)
                                        : hold_directly(&hold, error);
    return held && (!hold.futile || error_set(error, "%s", hold.futile));
}
