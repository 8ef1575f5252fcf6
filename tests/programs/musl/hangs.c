/* Threads that wait under musl, in cycles and in look-alikes of them. */
#include "../capture/scenario.h"

#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

static pthread_mutex_t ledger, journal;
static pthread_rwlock_t catalogue;
static pthread_cond_t changed;
static pthread_barrier_t met;
static sem_t tickets;
static volatile int never;

static pthread_t start(const char *name, void *(*function)(void *))
{
    pthread_t thread;
    pthread_create(&thread, NULL, function, NULL);
    pthread_setname_np(thread, name);
    return thread;
}

static void run_both(void *(*left)(void *), void *(*right)(void *))
{
    pthread_barrier_init(&met, NULL, 2);
    pthread_t first = start("left", left);
    start("right", right);
    puts("ready");
    fflush(stdout);
    pthread_join(first, NULL);
}

FRAME static void take(pthread_mutex_t *mutex)
{
    if (pthread_mutex_lock(mutex) != 0)
        abort();
}

FRAME static void transfer(pthread_mutex_t *from, pthread_mutex_t *to)
{
    take(from);
    pthread_barrier_wait(&met);
    take(to);
    pthread_mutex_unlock(to);
    pthread_mutex_unlock(from);
}

FRAME static void *forwards(void *argument)
{
    transfer(&ledger, &journal);
    return argument;
}

FRAME static void *backwards(void *argument)
{
    transfer(&journal, &ledger);
    return argument;
}

FRAME static void plain(void)
{
    run_both(forwards, backwards);
}

FRAME static void recursive(void)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&ledger, &attributes);
    pthread_mutex_init(&journal, &attributes);
    run_both(forwards, backwards);
}

FRAME static void *twice(void *argument)
{
    transfer(&ledger, &ledger);
    return argument;
}

FRAME static void *awaits_change(void *argument)
{
    pthread_barrier_wait(&met);
    take(&journal);
    while (!never)
        pthread_cond_wait(&changed, &journal);
    pthread_mutex_unlock(&journal);
    return argument;
}

FRAME static void itself(void)
{
    run_both(twice, awaits_change);
}

FRAME static void *writes_first(void *argument)
{
    pthread_rwlock_wrlock(&catalogue);
    pthread_barrier_wait(&met);
    flockfile(stderr);
    funlockfile(stderr);
    pthread_rwlock_unlock(&catalogue);
    return argument;
}

FRAME static void *prints_first(void *argument)
{
    flockfile(stderr);
    pthread_barrier_wait(&met);
    pthread_rwlock_rdlock(&catalogue);
    pthread_rwlock_unlock(&catalogue);
    funlockfile(stderr);
    return argument;
}

FRAME static void stream(void)
{
    run_both(writes_first, prints_first);
}

FRAME static void *wants_ledger(void *argument)
{
    pthread_barrier_wait(&met);
    take(&ledger);
    pthread_mutex_unlock(&ledger);
    return argument;
}

FRAME static void *awaits_ticket(void *argument)
{
    pthread_barrier_wait(&met);
    sem_wait(&tickets);
    take(&ledger);
    pthread_mutex_unlock(&ledger);
    return argument;
}

FRAME static void joins(void)
{
    take(&ledger);
    run_both(wants_ledger, awaits_ticket);
    pthread_mutex_unlock(&ledger);
}

/* The rest are no deadlocks. */

FRAME static void *dozes_with_ledger(void *argument)
{
    take(&ledger);
    pthread_barrier_wait(&met);
    while (!never)
        sleep(1000);
    pthread_mutex_unlock(&ledger);
    return argument;
}

FRAME static void contended(void)
{
    run_both(wants_ledger, dozes_with_ledger);
}

/* Its code unlocks the ledger further on, but only if it had taken it. */
FRAME static void *may_have_ledger(void *argument)
{
    int careful = never;
    if (careful)
        take(&ledger);
    pthread_barrier_wait(&met);
    take(&journal);
    pthread_mutex_unlock(&journal);
    if (careful)
        pthread_mutex_unlock(&ledger);
    return argument;
}

FRAME static void *keeps_ledger(void *argument)
{
    take(&ledger);
    return argument;
}

FRAME static void conditional(void)
{
    pthread_join(start("keeper", keeps_ledger), NULL);
    run_both(may_have_ledger, backwards);
}

/* The waiter will unlock the journal, and does not have it now. */
FRAME static void *waits_with_journal(void *argument)
{
    take(&journal);
    pthread_barrier_wait(&met);
    while (!never)
        pthread_cond_wait(&changed, &journal);
    pthread_mutex_unlock(&journal);
    return argument;
}

FRAME static void *keeps_journal(void *argument)
{
    take(&journal);
    return argument;
}

FRAME static void *wants_journal_later(void *argument)
{
    pthread_barrier_wait(&met);
    pthread_join(start("keeper", keeps_journal), NULL);
    take(&journal);
    pthread_mutex_unlock(&journal);
    return argument;
}

FRAME static void condition(void)
{
    run_both(wants_journal_later, waits_with_journal);
}

PLAY(SCENARIO(plain), SCENARIO(recursive), SCENARIO(itself), SCENARIO(stream), SCENARIO(joins),
     SCENARIO(contended), SCENARIO(conditional), SCENARIO(condition))
