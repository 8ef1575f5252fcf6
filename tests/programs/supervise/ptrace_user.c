/* ptrace_user STEP...: a program that imports ptrace, and takes these steps in turn. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MANY_CALLS = 11000 };

static int *volatile nowhere;

__attribute__((noinline)) static void first_fault(void)
{
    *nowhere = 1;
}

static void trace_child(void)
{
    pid_t child = fork();
    if (child == 0)
        _exit(ptrace(PTRACE_TRACEME, 0, 0L, 0L) != 0);
    int status;
    waitpid(child, &status, 0);
    printf("%d\n", status);
}

int main(int argc, char **argv)
{
    setbuf(stdout, NULL);
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "fault") == 0)
            first_fault();
        else if (strcmp(argv[i], "trace-child") == 0)
            trace_child();
        else if (strcmp(argv[i], "seize-parent") == 0)
            printf("%ld\n", ptrace(PTRACE_SEIZE, getppid(), 0L, 0L));
        else if (strcmp(argv[i], "wait") == 0 && puts("ready") >= 0)
            getchar();
        else if (strcmp(argv[i], "work") == 0)
            for (int call = 0; call < MANY_CALLS; call++)
                getppid();
    }
    return 0;
}
