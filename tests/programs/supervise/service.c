/*
 * service [mainpid|forking]: a service as systemd knows them. It crashes on SIGUSR1, and on SIGTERM
 * takes its time and says how many it got.
 */
#include <dlfcn.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { TICK_US = 100 * 1000, STOP_TICKS = 15 };

static volatile sig_atomic_t terms, doomed;
static int *volatile nowhere;

static void on_signal(int number)
{
    terms += number == SIGTERM;
    doomed |= number == SIGUSR1;
}

__attribute__((noinline)) static void first_fault(void)
{
    *nowhere = 1;
}

static void become_daemon(void)
{
    pid_t child = fork();
    if (child == 0) {
        setsid();
        return;
    }
    FILE *file = getenv("PIDFILE") ? fopen(getenv("PIDFILE"), "w") : NULL;
    if (file)
        fprintf(file, "%d\n", child);
    exit(0);
}

int main(int argc, char **argv)
{
    void *systemd = dlopen("libsystemd.so.0", RTLD_NOW);
    int (*listen_fds)(int) = dlsym(systemd, "sd_listen_fds");
    int (*watchdog_enabled)(int, uint64_t *) = dlsym(systemd, "sd_watchdog_enabled");
    int (*notifyf)(int, const char *, ...) = dlsym(systemd, "sd_notifyf");
    const char *mode = argc > 1 ? argv[1] : "";

    signal(SIGTERM, on_signal);
    signal(SIGUSR1, on_signal);
    if (strcmp(mode, "forking") == 0)
        become_daemon();
    if (strcmp(mode, "mainpid") == 0)
        notifyf(0, "MAINPID=%d", getpid());
    int watchdog = watchdog_enabled(0, NULL);
    dprintf(STDOUT_FILENO, "pid %d, sockets %d, watchdog %d\n", getpid(), listen_fds(0), watchdog);
    notifyf(0, "READY=1");

    for (int ticks = 0; ticks<STOP_TICKS; ticks += terms> 0) {
        if (doomed)
            first_fault();
        if (watchdog > 0)
            notifyf(0, "WATCHDOG=1");
        usleep(TICK_US);
    }
    dprintf(STDOUT_FILENO, "SIGTERM came %d times\n", terms);
    return 0;
}
