/* Every way to wait. A scenario prints "ready" and the pid to examine, then blocks for good. */
#include <arpa/inet.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "scenario.h"

static pthread_mutex_t first_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t second_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t work_arrived = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t meeting;
static volatile unsigned long progress;

static void ready(void)
{
    dprintf(STDOUT_FILENO, "ready\n%d\n", getpid());
}

static pthread_t start(void *(*function)(void *))
{
    pthread_t thread;
    pthread_barrier_init(&meeting, NULL, 2);
    pthread_create(&thread, NULL, function, NULL);
    return thread;
}

/* Takes `second_lock`, and once the main thread holds its own, `first_lock`. */
static FRAME void *take_both(void *unused)
{
    pthread_mutex_lock(&second_lock);
    pthread_barrier_wait(&meeting);
    pthread_mutex_lock(&first_lock);
    return unused;
}

/* Leaves the main thread with `first_lock`, for which the other, holding `second_lock`, waits. */
static pthread_t start_rival(void *(*function)(void *))
{
    pthread_mutex_lock(&first_lock);
    pthread_t rival = start(function);
    pthread_barrier_wait(&meeting);
    ready();
    return rival;
}

static FRAME void mutexes(void)
{
    start_rival(take_both);
    pthread_mutex_lock(&second_lock);
}

static void set_protocol(pthread_mutex_t *mutex, int (*set)(pthread_mutexattr_t *, int), int value)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    set(&attributes, value);
    pthread_mutex_init(mutex, &attributes);
}

static FRAME void inheriting_mutexes(void)
{
    set_protocol(&first_lock, pthread_mutexattr_setprotocol, PTHREAD_PRIO_INHERIT);
    set_protocol(&second_lock, pthread_mutexattr_setprotocol, PTHREAD_PRIO_INHERIT);
    mutexes();
}

static FRAME void special_mutexes(void)
{
    set_protocol(&first_lock, pthread_mutexattr_setrobust, PTHREAD_MUTEX_ROBUST);
    set_protocol(&second_lock, pthread_mutexattr_setprotocol, PTHREAD_PRIO_INHERIT);
    mutexes();
}

static FRAME void timed_mutex(void)
{
    start_rival(take_both);
    pthread_mutex_timedlock(&second_lock, &(struct timespec){.tv_sec = time(NULL) + 3600});
}

static FRAME void join(void)
{
    pthread_join(start_rival(take_both), NULL);
}

static FRAME void *write_table(void *unused)
{
    pthread_rwlock_wrlock(&table_lock);
    return take_both(unused);
}

static FRAME void rwlock_reader(void)
{
    start_rival(write_table);
    pthread_rwlock_rdlock(&table_lock);
}

static FRAME void rwlock_writer(void)
{
    start_rival(write_table);
    pthread_rwlock_wrlock(&table_lock);
}

static FRAME void *read_table(void *unused)
{
    pthread_rwlock_rdlock(&table_lock);
    return take_both(unused);
}

static FRAME void rwlock_held_by_reader(void)
{
    start_rival(read_table);
    pthread_rwlock_wrlock(&table_lock);
}

static FRAME void rwlock_upgrade(void)
{
    pthread_rwlock_rdlock(&table_lock);
    ready();
    pthread_rwlock_wrlock(&table_lock);
}

static FRAME void rwlock_upgrade_with_bystander(void)
{
    pthread_rwlock_rdlock(&table_lock);
    start_rival(take_both);
    pthread_rwlock_wrlock(&table_lock);
}

static FRAME void *hold_stderr(void *unused)
{
    flockfile(stderr);
    return take_both(unused);
}

static FRAME void stdio(void)
{
    start_rival(hold_stderr);
    fputs("never", stderr);
}

static int visit_module(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)module, (void)size;
    return take_both(unused) != NULL;
}

static FRAME void *hold_loader(void *unused)
{
    dl_iterate_phdr(visit_module, unused);
    return unused;
}

static FRAME void loader(void)
{
    start_rival(hold_loader);
    dlopen("libm.so.6", RTLD_NOW);
}

static FRAME void relock(void)
{
    pthread_mutex_lock(&first_lock);
    ready();
    pthread_mutex_lock(&first_lock);
}

static FRAME void *lock_and_exit(void *unused)
{
    pthread_mutex_lock(&first_lock);
    return unused;
}

static FRAME void owner_exited(void)
{
    pthread_join(start(lock_and_exit), NULL);
    ready();
    pthread_mutex_lock(&first_lock);
}

static FRAME void *lock_and_sleep(void *unused)
{
    pthread_mutex_lock(&first_lock);
    pthread_barrier_wait(&meeting);
    sleep(3600);
    return unused;
}

static FRAME void contended(void)
{
    start(lock_and_sleep);
    pthread_barrier_wait(&meeting);
    ready();
    pthread_mutex_lock(&first_lock);
}

static FRAME void lost_in_fork(void)
{
    start(lock_and_sleep);
    pthread_barrier_wait(&meeting);
    if (fork() == 0) {
        ready();
        pthread_mutex_lock(&first_lock);
    }
    wait(NULL);
}

static FRAME void log_the_time(int number)
{
    time_t now = number;
    ready();
    progress = (unsigned long)localtime(&now);
}

/* Reading the time zone from a FIFO keeps localtime() inside its lock until the signal comes. */
static FRAME void handler_reenters(void)
{
    int ends[2];
    char zone[32];
    if (pipe(ends) != 0)
        return;
    snprintf(zone, sizeof zone, "/proc/self/fd/%d", ends[0]);
    setenv("TZ", zone, 1);
    signal(SIGALRM, log_the_time);
    ualarm(300 * 1000, 0);
    progress = (unsigned long)localtime(&(time_t){0});
}

static FRAME void lock_twice(int number)
{
    pthread_mutex_lock(&first_lock);
    ready();
    pthread_mutex_lock(&first_lock);
    progress = (unsigned long)number;
}

static FRAME void handler_relocks(void)
{
    signal(SIGUSR1, lock_twice);
    raise(SIGUSR1);
}

static void take_description_lock(const char *path)
{
    fcntl(open(path, O_RDWR | O_CREAT, 0600), F_OFD_SETLKW, &(struct flock){.l_type = F_WRLCK});
}

static void take_flock(const char *path)
{
    flock(open(path, O_RDWR | O_CREAT, 0600), LOCK_EX);
}

static void take_record_lock(const char *path)
{
    fcntl(open(path, O_RDWR | O_CREAT, 0600), F_SETLKW, &(struct flock){.l_type = F_WRLCK});
}

/* Returns in the parent once a child has taken `path`. The child then does `next`, or sleeps. */
static void lock_in_child(void (*take)(const char *), const char *path, const char *next)
{
    pid_t child = fork();
    if (child == 0) {
        closefrom(STDERR_FILENO + 1);
        take(path);
        raise(SIGSTOP);
        if (next)
            take(next);
        pause();
    }
    waitpid(child, NULL, WUNTRACED);
    kill(child, SIGCONT);
    ready();
}

static FRAME void flocks(void)
{
    take_flock("a.lock");
    lock_in_child(take_flock, "b.lock", "a.lock");
    take_flock("b.lock");
}

static FRAME void description_locks(void)
{
    take_description_lock("a.lock");
    lock_in_child(take_description_lock, "b.lock", "a.lock");
    take_description_lock("b.lock");
}

static FRAME void flock_twice(void)
{
    take_flock("a.lock");
    ready();
    take_flock("a.lock");
}

static FRAME void record_lock(void)
{
    lock_in_child(take_record_lock, "b.lock", NULL);
    take_record_lock("b.lock");
}

static FRAME void pipe_read(void)
{
    FILE *child = popen("exec sleep 3600", "r");
    ready();
    progress = (unsigned long)fgetc(child);
}

static FRAME void child_wait(void)
{
    if (fork() == 0)
        pause();
    ready();
    wait(NULL);
}

static FRAME void unread_child(void)
{
    int ends[2];
    if (pipe(ends) == 0 && fork() == 0)
        while (write(ends[1], "", 1) > 0)
            continue;
    ready();
    wait(NULL);
}

static FRAME void socket_poll(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int server = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(server, &address, size) || listen(server, 1) || getsockname(server, &address, &size) ||
        connect(client, &address, size))
        return;
    ready();
    poll(&(struct pollfd){client, POLLIN, 0}, 1, 3600 * 1000);
}

static FRAME void condition(void)
{
    pthread_mutex_lock(&first_lock);
    ready();
    pthread_cond_wait(&work_arrived, &first_lock);
}

static FRAME void count_up(void)
{
    progress++;
}

static FRAME void busy(void)
{
    ready();
    for (;;)
        count_up();
}

PLAY(SCENARIO(mutexes), SCENARIO(special_mutexes), SCENARIO(timed_mutex), SCENARIO(join),
     SCENARIO(rwlock_reader), SCENARIO(rwlock_writer), SCENARIO(rwlock_held_by_reader),
     SCENARIO(rwlock_upgrade), SCENARIO(rwlock_upgrade_with_bystander), SCENARIO(stdio),
     SCENARIO(loader), SCENARIO(relock), SCENARIO(owner_exited), SCENARIO(contended),
     SCENARIO(lost_in_fork), SCENARIO(handler_reenters), SCENARIO(flocks), SCENARIO(flock_twice),
     SCENARIO(record_lock), SCENARIO(pipe_read), SCENARIO(child_wait), SCENARIO(socket_poll),
     SCENARIO(condition), SCENARIO(busy), SCENARIO(inheriting_mutexes), SCENARIO(description_locks),
     SCENARIO(unread_child), SCENARIO(handler_relocks))
