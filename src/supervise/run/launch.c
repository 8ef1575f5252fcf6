/* What the process that was started does: it starts the supervisor, and then the command. */
#include "base/debug.h"
#include "base/file.h"
#include "base/memory.h"
#include "supervise/run/relay.h"
#include "supervise/run/state.h"
#include "supervise/run/systemd.h"

#include <sys/prctl.h>
#include <sys/wait.h>

struct launch {
    const struct supervision *supervision;
    struct program_cache programs;
    struct link link;
    struct introduction supervisor; /* its pid is 0 if there is none */

    /* What inquest was given, and the command gets. */
    sigset_t signal_mask;
    struct sigaction on_child;
};

static void launch_end(struct launch *launch)
{
    program_cache_free(&launch->programs);
}

/* With SIGCHLD ignored, the kernel would reap children and keep their status. */
static void take_over_signals(struct launch *launch)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &launch->signal_mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &launch->on_child);
}

/* As fork(), but the new process is an orphan, so that no wait() in the command can meet it. */
static pid_t fork_orphan(void)
{
    int adopts_orphans = 0;
    prctl(PR_GET_CHILD_SUBREAPER, &adopts_orphans);
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    pid_t parent = fork();
    if (parent == 0) {
        setsid();
        if (fork() != 0)
            _exit(EXIT_SUCCESS);
        return 0;
    }
    if (parent > 0)
        waitpid(parent, NULL, 0);
    prctl(PR_SET_CHILD_SUBREAPER, adopts_orphans);
    return parent;
}

static bool start_supervisor(struct launch *launch, struct error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return error_set_errno(error, "cannot start the supervisor");
    launch->link = (struct link){ends[0], shared_new(struct link_memory)};
    if (fork_orphan() == 0) {
        close(ends[0]);
        supervisor_main(launch->supervision, (struct link){ends[1], launch->link.shared},
                        EXCHANGE(launch->programs, (struct program_cache){0}));
        exit(EXIT_SUCCESS);
    }
    close(ends[1]);
    return link_receive(&launch->link, &launch->supervisor) ||
           error_set(error, "cannot start the supervisor: no more processes are allowed");
}

/* Returns whether the calling process is now traced. If not, the supervisor has said why. */
static bool offer_self(const struct launch *launch, pid_t relay, bool traceable)
{
    /* Yama would allow only an ancestor. Children need no such leave: they are born traced. */
    prctl(PR_SET_PTRACER, launch->supervisor.pid);
    struct offer offer = {getpid(), relay, traceable};
    bool traced = false;
    return link_send(&launch->link, &offer) && link_receive(&launch->link, &traced) && traced;
}

/* Setting the action for SIGCHLD also discards the one that fork_orphan() has left pending. */
static _Noreturn void become_command(const struct launch *launch)
{
    const struct supervision *supervision = launch->supervision;
    if (supervision->prepare_command && launch->supervisor.pid)
        supervision->prepare_command(launch->supervisor.folder.text);
    sigaction(SIGCHLD, &launch->on_child, NULL);
    sigprocmask(SIG_SETMASK, &launch->signal_mask, NULL);
    execvp(supervision->command[0], supervision->command);

    int status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    complain("cannot run %s: %s", supervision->command[0], strerror(errno));
    _exit(status);
}

static _Noreturn void become_child(const struct launch *launch, pid_t relay, int gate,
                                   bool traceable)
{
    /* SIGKILL cannot be passed on. A change of user undoes this, so the supervisor does it too. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    char nothing;
    if (file_read_fully(gate, &nothing, sizeof nothing) < 0 || getppid() != relay)
        _exit(EXIT_CANNOT_SUPERVISE);
    systemd_hand_over_from(relay);
    offer_self(launch, relay, traceable);
    become_command(launch);
}

static int become_relay(const struct launch *launch, bool traceable)
{
    pid_t self = getpid();
    int gate[2];
    pid_t command = pipe2(gate, O_CLOEXEC) == 0 ? fork() : -1;
    if (command == 0) {
        close(gate[1]);
        become_child(launch, self, gate[0], traceable);
    }

    struct relay relay;
    if (command < 0 || !relay_open(&relay, &launch->link, command)) {
        complain("cannot start the command: %s", strerror(errno));
        return EXIT_CANNOT_SUPERVISE;
    }
    close(gate[0]);
    close(gate[1]);
    return relay_run(&relay, launch->supervision->timeout_ms);
}

/* These return why there must be a relay, or NULL. */
static const char *need_for_own_status(const struct supervision *supervision)
{
    if (supervision->timeout_ms)
        return "--timeout has an exit status of its own";
    if (getpid() == 1)
        return "a traced PID 1 cannot die of a fault";
    return NULL;
}

/* The short report that a relay makes possible is not worth a service that is not heard. */
static const char *need_for_parent(bool stays_traced)
{
    if (stays_traced || systemd_awaits_messages())
        return NULL;
    return "only its parent learns how an untraced command ends";
}

int supervisor_run(const struct supervision *supervision)
{
    AUTO(launch_end) struct launch launch = {.supervision = supervision};
    take_over_signals(&launch);
    enum program_need need = program_need_of_command(&launch.programs, supervision->command[0]);
    bool traceable = need != PROGRAM_NEEDS_PRIVILEGES;
    const char *reason = need_for_own_status(supervision);

    struct error error;
    if (!start_supervisor(&launch, &error)) {
        complain("%s%s", reason ? "" : "the command runs unwatched: ", error.message);
        if (reason)
            return EXIT_CANNOT_SUPERVISE;
        become_command(&launch);
    }

    if (!reason)
        reason = need_for_parent(need == PROGRAM_NEEDS_NOTHING);
    if (!reason && !offer_self(&launch, 0, traceable)) {
        traceable = false;
        reason = need_for_parent(false);
        if (!reason)
            launch.supervisor.pid = 0;
    }
    if (!reason)
        become_command(&launch);
    debug("run", "the command is a child of inquest: %s", reason);
    return become_relay(&launch, traceable);
}
