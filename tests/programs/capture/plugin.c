/* A library whose constructor starts a thread that needs the loader, and then does WAIT. */
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <unistd.h>

#ifndef WAIT
#define WAIT sem_wait(&started)
#endif

static sem_t started;

static void *look_up(void *unused)
{
    pthread_setname_np(pthread_self(), "helper");
    if (dlsym(RTLD_DEFAULT, "puts"))
        sem_post(&started);
    return unused;
}

__attribute__((constructor)) static void start_plugin(void)
{
    pthread_t helper;
    sem_init(&started, 0, 0);
    pthread_create(&helper, NULL, look_up, NULL);
    puts("ready");
    fflush(stdout);
    WAIT;
    puts("loaded");
}
