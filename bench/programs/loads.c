/* loads NAME COUNT: the workloads of the benchmarks of `run` and `attach`. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { TICK_US = 200, HELD_US = 1000, SMALL_STACK = 64 * 1024, CROWD_SIGNALS = 2000 };

static void compute(long count)
{
    for (volatile unsigned long state = 1; count > 0; count--)
        state = state * 6364136223846793005UL + 1;
}

static void *do_nothing(void *unused)
{
    return unused;
}

static void start_threads(long count)
{
    for (pthread_t thread; count > 0 && !pthread_create(&thread, NULL, do_nothing, NULL); count--)
        pthread_join(thread, NULL);
}

static void on_signal(int number)
{
    (void)number;
}

static void take_signals(long count)
{
    signal(SIGUSR1, on_signal);
    while (count-- > 0)
        raise(SIGUSR1);
}

static void spawn_programs(long count)
{
    char *arguments[] = {"/bin/true", NULL};
    for (pid_t pid; count > 0 && !posix_spawn(&pid, *arguments, NULL, NULL, arguments, environ);
         count--)
        waitpid(pid, NULL, 0);
}

static void *sleep_for_ever(void *unused)
{
    pause();
    return unused;
}

static void start_idle(void *(*work)(void *))
{
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, SMALL_STACK);
    if (pthread_create(&(pthread_t){0}, &small, work, NULL))
        abort();
    pthread_attr_destroy(&small);
}

static void take_signals_in_a_crowd(long count)
{
    while (count-- > 0)
        start_idle(sleep_for_ever);
    take_signals(CROWD_SIGNALS);
}

static void copy_in_a_crowd(long count)
{
    while (count-- > 0)
        start_idle(sleep_for_ever);
    dprintf(STDOUT_FILENO, "ready\n");
    char block[BUFSIZ];
    for (int zeros = open("/dev/zero", O_RDONLY); read(zeros, block, sizeof block) > 0;)
        continue;
}

static long now_us(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

static _Atomic long held_us;

static void *tick(void *unused)
{
    for (long before = now_us(), after; usleep(TICK_US) == 0; before = after) {
        after = now_us();
        if (after - before > HELD_US)
            held_us += after - before - TICK_US;
    }
    return unused;
}

/* Answers each line with the microseconds for which its clock has stood still since the last. */
static void be_held(long count)
{
    for (long i = 1; i < count; i++)
        start_idle(i == 1 ? tick : sleep_for_ever);
    dprintf(STDOUT_FILENO, "ready\n");
    while (getchar() != EOF) {
        usleep(2 * HELD_US);
        dprintf(STDOUT_FILENO, "%ld\n", held_us);
        held_us = 0;
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(long count);
    } loads[] = {
        {"compute", compute},        {"threads", start_threads}, {"signals", take_signals},
        {"spawns", spawn_programs},  {"held", be_held},          {"crowd", take_signals_in_a_crowd},
        {"copies", copy_in_a_crowd},
    };
    for (size_t i = 0; argc == 3 && i < sizeof loads / sizeof *loads; i++) {
        if (strcmp(argv[1], loads[i].name) == 0) {
            loads[i].run(strtol(argv[2], NULL, 10));
            return 0;
        }
    }
    return 2;
}
