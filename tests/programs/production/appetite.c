/* appetite SCENE MEGABYTES: takes memory in one of several ways, and never more than that much. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MIB = 1 << 20, ORDER_SIZE = 64 << 10, ORDERS_IN_MIB = MIB / ORDER_SIZE };

static int megabytes;
static void *volatile last_order;

__attribute__((noipa)) static void remember_order(void)
{
    last_order = memset(malloc(ORDER_SIZE), 1, ORDER_SIZE);
}

__attribute__((noipa)) static void await_order(void)
{
    usleep(500);
}

__attribute__((noipa)) static void *load_model(int size)
{
    return mmap(NULL, (size_t)size * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
                0);
}

/* In steps, so that on a busy machine it cannot be over between two looks. */
__attribute__((noipa)) static void *fill_model(int size)
{
    char *model = load_model(size);
    for (int i = 0; i < size; i++) {
        memset(model + (size_t)i * MIB, 1, MIB);
        usleep(2000);
    }
    return model;
}

/* It is asleep nearly all the time, as a service with a leak is. */
static void leaks(void)
{
    for (int i = 0; i < megabytes * ORDERS_IN_MIB; i++) {
        remember_order();
        await_order();
    }
}

static void *leak_in_thread(void *unused)
{
    leaks();
    exit(0);
    return unused;
}

static void leaks_in_a_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, leak_in_thread, NULL);
    for (;;)
        await_order();
}

/* The kernel kills the parent, which is larger and has long stopped growing. */
static void has_a_leaking_child(void)
{
    int gate[2];
    if (pipe(gate) < 0)
        exit(1);
    if (fork() == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        prctl(PR_SET_NAME, "leaker");
        if (read(gate[0], &(char){0}, 1) == 1)
            leaks();
        _exit(0);
    }
    fill_model(megabytes);
    if (write(gate[1], "", 1) == 1)
        wait(NULL);
}

static void sits(void)
{
    fill_model(megabytes);
    puts("ready");
    fflush(stdout);
    getchar();
}

/* Its notes are under a tenth of what it takes. */
static void fills_and_takes_notes(void)
{
    char *model = load_model(megabytes);
    for (int i = 0; i < megabytes; i++) {
        memset(model + (size_t)i * MIB, 1, MIB);
        remember_order();
        await_order();
        await_order();
    }
}

static void comes_and_goes(void)
{
    for (int round = 0; round < 6; round++)
        munmap(fill_model(megabytes), (size_t)megabytes * MIB);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {
        {"leaks", leaks},
        {"leaks-in-a-thread", leaks_in_a_thread},
        {"has-a-leaking-child", has_a_leaking_child},
        {"sits", sits},
        {"fills-and-takes-notes", fills_and_takes_notes},
        {"comes-and-goes", comes_and_goes},
    };
    for (size_t i = 0; argc == 3 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            megabytes = atoi(argv[2]);
            scenes[i].play();
            return 0;
        }
    }
    return 2;
}
