/* Scenarios that need nothing newer than glibc 2.17. */
#include <pthread.h>
#include <unistd.h>

#include "../capture/scenario.h"

static int *volatile nowhere;
static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;

FRAME static void crash(void)
{
    *nowhere = 1;
}

static void *lock_backwards(void *both_hold)
{
    pthread_mutex_lock(&second);
    pthread_barrier_wait(both_hold);
    pthread_mutex_lock(&first);
    return NULL;
}

FRAME static void deadlock(void)
{
    pthread_barrier_t both_hold;
    pthread_t thread;
    pthread_barrier_init(&both_hold, NULL, 2);
    pthread_mutex_lock(&first);
    pthread_create(&thread, NULL, lock_backwards, &both_hold);
    pthread_barrier_wait(&both_hold);
    dprintf(STDOUT_FILENO, "ready\n");
    pthread_mutex_lock(&second);
}

/* Says what a command of --exec is given. */
static void consume(void)
{
    int descriptors = 0;
    for (int fd = 0; fd < 1024; fd++)
        descriptors += dup2(fd, fd) == fd;
    printf("read %c, with %d descriptors, as %s of a session\n", getchar(), descriptors,
           getsid(0) == getpid() ? "the leader" : "a member");
}

PLAY(SCENARIO(crash), SCENARIO(deadlock), SCENARIO(consume))
