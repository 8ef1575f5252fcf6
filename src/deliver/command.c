#include "deliver/command.h"

#include "base/clock.h"
#include "base/cstring.h"
#include "base/vector.h"
#include "deliver/outlet.h"

#include <fcntl.h>
#include <paths.h>
#include <signal.h>
#include <sys/wait.h>

enum { LONGEST_NAP_MS = 20 };

static char **arguments_of(struct arena *arena, const char *command)
{
    string_list words = {0};
    if (access(_PATH_BSHELL, X_OK) == 0) {
        vector_append(arena, &words, _PATH_BSHELL);
        vector_append(arena, &words, "-c");
        vector_append(arena, &words, command);
    } else {
        struct slice rest = slice_trim(slice_of(command));
        do
            vector_append(arena, &words, arena_slice(arena, slice_take_word(&rest)));
        while (rest.size > 0);
    }
    vector_push(arena, &words);
    return (char **)words.items;
}

/* With inquest's own variables, a command that runs `inquest explain -` would feed itself. */
static char **environment_of(struct arena *arena)
{
    string_list variables = {0};
    for (char **variable = environ; *variable; variable++)
        if (!string_starts_with(*variable, "INQUEST_"))
            vector_append(arena, &variables, *variable);
    vector_push(arena, &variables);
    return (char **)variables.items;
}

/* In a session of its own, and with none of the descriptors and signal settings of a worker. */
static _Noreturn void become(char **arguments, char **environment, int input, int failures)
{
    enum { FAILURES = STDERR_FILENO + 1 };
    setsid();
    dup2(input, STDIN_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    dup2(failures, FAILURES);
    fcntl(STDIN_FILENO, F_SETFD, 0);
    fcntl(FAILURES, F_SETFD, FD_CLOEXEC);
    closefrom(FAILURES + 1);

    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);

    execvpe(arguments[0], arguments, environment);
    int failure = errno;
    _exit(write(FAILURES, &failure, sizeof failure) < 0);
}

/* Only in glibc since 2.34 could posix_spawn() do all of that. */
static pid_t spawn(const char *command, int input)
{
    AUTO_ARENA struct arena scratch = {0};
    char **arguments = arguments_of(&scratch, command), **environment = environment_of(&scratch);
    int failures[2], failure;
    if (pipe2(failures, O_CLOEXEC) < 0)
        return -1;
    AUTO_CLOSE int heard = failures[0];
    pid_t pid = fork();
    if (pid == 0)
        become(arguments, environment, input, failures[1]);
    close_at(&failures[1]);
    if (pid < 0 || TEMP_FAILURE_RETRY(read(heard, &failure, sizeof failure)) != sizeof failure)
        return pid;
    waitpid(pid, NULL, 0);
    errno = failure;
    return -1;
}

/* Whether a command reads all of its input is its own affair: its exit status decides. */
static void write_input(int pipe_end, struct slice input, int64_t deadline)
{
    AUTO_CLOSE int fd = pipe_end;
    for (ssize_t count; input.size > 0 && (count = write_some(fd, input, deadline)) >= 0;)
        input = slice_from(input, (size_t)count);
}

static bool wait_until(pid_t pid, int64_t deadline, int *status)
{
    for (int nap = 1; waitpid(pid, status, WNOHANG) == 0; nap = MIN(2 * nap, LONGEST_NAP_MS)) {
        if (clock_ms_until(deadline) == 0) {
            kill(-pid, SIGKILL);
            waitpid(pid, status, 0);
            return false;
        }
        clock_sleep_ms(nap);
    }
    return true;
}

bool command_feed(const char *command, struct slice input, int64_t deadline, struct error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_set_errno(error, "cannot start the command");
    signal(SIGCHLD, SIG_DFL); /* if it was inherited as ignored, there would be no exit status */
    pid_t pid = spawn(command, ends[0]);
    close_at(&ends[0]);
    if (pid < 0) {
        close_at(&ends[1]);
        return error_set_errno(error, "cannot start the command");
    }
    write_input(ends[1], input, deadline);

    int status = 0;
    if (!wait_until(pid, deadline, &status))
        return error_set(error, "the command took too long, and was killed");
    if (WIFSIGNALED(status))
        return error_set(error, "the command died: %s", strsignal(WTERMSIG(status)));
    return status == 0 || error_set(error, "the command exited with %d", WEXITSTATUS(status));
}
