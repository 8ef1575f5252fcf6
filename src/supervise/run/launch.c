#include "supervise/run/launch.h"

#include "base/file.h"
#include "supervise/ptrace/blocker.h"
#include "supervise/run/aside.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>

/* Not PTRACE_O_EXITKILL, which would end the daemons that the command leaves behind. */
enum {
    TRACE_OPTIONS = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                    PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT,
};

struct signal_state {
    sigset_t mask;
    struct sigaction on_child;
};

/* A descriptor that cannot be read or written, and needs no /dev. */
static int open_placeholder(void)
{
    return open("/", O_PATH | O_CLOEXEC);
}

void supervisor_reserve_descriptors(void)
{
    int fd;
    do
        fd = open_placeholder();
    while (fd >= 0 && fd <= STDERR_FILENO);
    close_at(&fd);
}

/* Whatever inquest opened itself closes on exec. A copy of the rest would keep pipes open. */
static void close_inherited_descriptors(void)
{
    AUTO_ARENA struct arena scratch = {0};
    number_list descriptors = proc_list(&scratch, "/proc/self/fd");
    vector_for_each (fd, &descriptors)
        if (*fd > STDERR_FILENO && fcntl(*fd, F_GETFD) == 0)
            close(*fd);

    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    AUTO_CLOSE int nothing = null >= 0 ? null : open_placeholder();
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
}

/* The supervisor may keep two descriptors for each process of the tree. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

/* With SIGCHLD ignored, the kernel would reap the command and keep its status. */
static int take_over_signals(struct signal_state *inherited)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &inherited->mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited->on_child);
    return signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK);
}

static _Noreturn void become_command(const struct supervision *supervision, pid_t supervisor,
                                     int gate, const struct signal_state *inherited)
{
    /* SIGKILL cannot be passed on. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    char nothing;
    if (file_read_fully(gate, &nothing, sizeof nothing) < 0 || getppid() != supervisor)
        _exit(EXIT_CANNOT_SUPERVISE);

    if (supervision->prepare_command)
        supervision->prepare_command(proc_path(supervisor, "").text);
    sigaction(SIGCHLD, &inherited->on_child, NULL);
    sigprocmask(SIG_SETMASK, &inherited->mask, NULL);
    execvp(supervision->command[0], supervision->command);

    int status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    complain("cannot run %s: %s", supervision->command[0], strerror(errno));
    _exit(status);
}

static bool trace_command(pid_t pid, const char *command)
{
    struct error blocker;
    if (!proc_ensure_mounted())
        error_set(&blocker, PROC_MISSING);
    else if (aside_is_needed_for(command))
        return false;
    else if (blocker_is_seccomp() || !tracee_seize(pid, TRACE_OPTIONS))
        blocker_explain(pid, &blocker);
    else
        return true;
    complain("the command runs unwatched: %s.", blocker.message);
    return false;
}

bool launch_prepare(const struct supervision *supervision, struct launch *launch,
                    struct error *error)
{
    struct signal_state inherited;
    AUTO_CLOSE int signals = take_over_signals(&inherited);
    int ends[2];
    if (signals < 0 || pipe2(ends, O_CLOEXEC) < 0)
        return error_set_errno(error, "cannot start the command");
    AUTO_CLOSE int waiting_end = ends[0];
    AUTO_CLOSE int gate = ends[1];

    pid_t supervisor = getpid();
    pid_t pid = fork();
    if (pid < 0)
        return error_set_errno(error, "cannot start the command");
    if (pid == 0) {
        close(gate);
        become_command(supervision, supervisor, waiting_end, &inherited);
    }

    *launch = (struct launch){pid, trace_command(pid, supervision->command[0]), TAKE_FD(signals),
                              TAKE_FD(gate)};
    close_inherited_descriptors();
    raise_descriptor_limit();
    return true;
}

void launch_release(struct launch *launch)
{
    close(TAKE_FD(launch->gate));
}
