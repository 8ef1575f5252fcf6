/* Processes that are stuck in some way, and healthy ones that look like them. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define SCENE static __attribute__((noinline)) void

static char block[4096];
static sem_t never;

static void ready(void)
{
    puts("ready");
    fflush(stdout);
}

static void start(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    pthread_create(&thread, NULL, run, argument);
}

SCENE copies(void)
{
    int zero = open("/dev/zero", O_RDONLY);
    ready();
    while (read(zero, block, sizeof block) > 0)
        continue;
}

SCENE waits_for_busy_child(void)
{
    if (fork() == 0)
        copies();
    wait(NULL);
}

SCENE spins_on_lock(void)
{
    pthread_spinlock_t lock;
    pthread_spin_init(&lock, PTHREAD_PROCESS_PRIVATE);
    pthread_spin_lock(&lock);
    ready();
    pthread_spin_lock(&lock);
}

static int listen_on_loopback(struct sockaddr_in *address)
{
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    *address = (struct sockaddr_in){AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    if (bind(listener, (struct sockaddr *)address, sizeof *address) == 0)
        listen(listener, 8);
    getsockname(listener, (struct sockaddr *)address, &(socklen_t){sizeof *address});
    return listener;
}

static int send_request(const struct sockaddr_in *address)
{
    int connection = socket(AF_INET, SOCK_STREAM, 0);
    if (connect(connection, (const struct sockaddr *)address, sizeof *address) == 0)
        send(connection, "?", 1, 0);
    return connection;
}

static void ask_child(void (*answer)(void))
{
    struct sockaddr_in address;
    int listener = listen_on_loopback(&address);
    if (fork() == 0) {
        recv(accept(listener, NULL, NULL), block, 1, 0);
        answer();
    }
    close(listener);
    recv(send_request(&address), block, 1, 0);
}

SCENE rests(void)
{
    ready();
    pause();
}

SCENE asks_silent_peer(void)
{
    ask_child(rests);
}

SCENE asks_busy_peer(void)
{
    ask_child(copies);
}

static void *await_work(void *unused)
{
    sem_wait(&never);
    return unused;
}

SCENE serves_nobody(void)
{
    struct sockaddr_in address;
    int listener = listen_on_loopback(&address);
    start(await_work, NULL);
    ready();
    accept(listener, NULL, NULL);
}

static void *handle_request(void *listener)
{
    recv(accept(*(int *)listener, NULL, NULL), block, 1, 0);
    ready();
    sem_wait(&never);
    return NULL;
}

SCENE keeps_client_waiting(void)
{
    struct sockaddr_in address;
    int listener = listen_on_loopback(&address);
    if (fork() == 0) {
        close(listener);
        recv(send_request(&address), block, 1, 0);
    }
    start(handle_request, &listener);
    pause();
}

/* Returns the end from which its output can be read. */
static int start_writer(void)
{
    int ends[2];
    if (pipe(ends) == 0 && fork() == 0) {
        close(ends[0]);
        while (write(ends[1], block, sizeof block) > 0)
            continue;
    }
    close(ends[1]);
    return ends[0];
}

SCENE fills_pipe(void)
{
    start_writer();
    ready();
    wait(NULL);
}

static void *read_slowly(void *end)
{
    while (sleep(600) == 0 && read(*(int *)end, block, sizeof block) > 0)
        continue;
    return NULL;
}

SCENE reads_pipe_slowly(void)
{
    int end = start_writer();
    start(read_slowly, &end);
    ready();
    wait(NULL);
}

SCENE leaves_pipe_open(void)
{
    int ends[2];
    if (pipe(ends) == 0 && fork() == 0) {
        close(ends[1]);
        _exit(read(ends[0], block, 1) < 0);
    }
    ready();
    wait(NULL);
}

SCENE crosses_semaphores(void)
{
    sem_t *both =
        mmap(NULL, 2 * sizeof *both, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    sem_init(&both[0], 1, 0);
    sem_init(&both[1], 1, 0);
    int own = fork() == 0;
    if (own)
        ready();
    sem_wait(&both[own]);
    sem_post(&both[!own]);
}

static void collect_result(int signal)
{
    int results[2];
    if (pipe(results) == 0 && fork() == 0)
        _exit(raise(signal));
    waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOWAIT);
    ready();
    _exit(read(results[0], block, 1) < 0);
}

SCENE loses_worker(void)
{
    collect_result(SIGKILL);
}

SCENE outlives_worker(void)
{
    collect_result(0);
}

SCENE forks_alone(void)
{
    if (fork() == 0) {
        ready();
        sem_wait(&never);
    }
    wait(NULL);
}

SCENE forks_after_thread(void)
{
    start(await_work, NULL);
    forks_alone();
}

#define ROW(name)                                                                                  \
    {                                                                                              \
#name, name                                                                                \
    }

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {
        ROW(copies),
        ROW(waits_for_busy_child),
        ROW(spins_on_lock),
        ROW(asks_silent_peer),
        ROW(asks_busy_peer),
        ROW(serves_nobody),
        ROW(keeps_client_waiting),
        ROW(fills_pipe),
        ROW(reads_pipe_slowly),
        ROW(leaves_pipe_open),
        ROW(crosses_semaphores),
        ROW(loses_worker),
        ROW(outlives_worker),
        ROW(forks_alone),
        ROW(forks_after_thread),
    };
    sem_init(&never, 0, 0);
    for (size_t i = 0; count == 2 && i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(arguments[1], scenes[i].name) == 0)
            scenes[i].play();
    return 1;
}
