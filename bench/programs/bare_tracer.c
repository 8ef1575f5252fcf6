/*
 * bare_tracer COMMAND...: the least that a tracer can do with the events that `inquest run` takes.
 * It resumes each stop at once, so what it costs is the kernel's.
 */
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    OPTIONS = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC |
              PTRACE_O_TRACEEXIT,
};

int main(int argc, char **argv)
{
    int gate[2];
    if (argc < 2 || pipe(gate) < 0)
        return 2;
    pid_t command = fork();
    if (command == 0) {
        close(gate[1]);
        if (read(gate[0], &(char){0}, 1) == 0)
            execvp(argv[1], argv + 1);
        _exit(127);
    }
    if (ptrace(PTRACE_SEIZE, command, 0L, (long)OPTIONS) < 0)
        return 2;
    close(gate[1]);

    int status;
    for (pid_t id; (id = waitpid(-1, &status, __WALL)) > 0;)
        if (WIFSTOPPED(status))
            ptrace(PTRACE_CONT, id, 0L, status >> 16 ? 0L : (long)WSTOPSIG(status));
    return 0;
}
