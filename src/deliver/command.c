#include "deliver/command.h"

#include "base/clock.h"
#include "base/cstring.h"
#include "base/vector.h"
#include "deliver/outlet.h"

#include <fcntl.h>
#include <paths.h>
#include <signal.h>
#include <spawn.h>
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

/* In a process group of its own, and with none of the signal settings of a worker. */
static pid_t spawn(const char *command, int input)
{
    AUTO(posix_spawn_file_actions_destroy) posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    AUTO(posix_spawnattr_destroy) posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    AUTO_ARENA struct arena scratch = {0};
    char **arguments = arguments_of(&scratch, command);
    pid_t pid;
    errno =
        posix_spawnp(&pid, arguments[0], &files, &attributes, arguments, environment_of(&scratch));
    return errno ? -1 : pid;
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
        return error_set(error, "the command died: %s", sigdescr_np(WTERMSIG(status)));
    return status == 0 || error_set(error, "the command exited with %d", WEXITSTATUS(status));
}
