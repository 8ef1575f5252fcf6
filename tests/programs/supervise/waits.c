/* waits SCENE: says "ready", and then is in a state that an attach must leave as it is. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_mutex_t first_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t second_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both_hold_one;
static atomic_long sent, heard;
static atomic_bool done;

static void say_ready(void)
{
    puts("ready");
    fflush(stdout);
}

static pthread_t start(void *(*work)(void *))
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, work, NULL))
        abort();
    return thread;
}

__attribute__((noinline)) static void await_input(void)
{
    if (read(STDIN_FILENO, &(char){0}, 1) < 0)
        abort();
}

static void reads(void)
{
    say_ready();
    await_input();
    puts("read");
}

/* A stop makes epoll_wait fail with EINTR, unless the tracer undoes that. */
static void polls(void)
{
    int poller = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN};
    epoll_ctl(poller, EPOLL_CTL_ADD, STDIN_FILENO, &event);
    say_ready();
    printf("%d\n", epoll_wait(poller, &event, 1, -1));
}

static void polls_until_timeout(void)
{
    say_ready();
    printf("%d\n", epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, 400));
}

static long count_sleeps(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

/* /proc does not show the system call of a process that is not dumpable. */
static void polls_in_private(void)
{
    prctl(PR_SET_DUMPABLE, 0);
    say_ready();
    long before = count_sleeps();
    int result = epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, 600);
    printf("%d after %ld sleep\n", result, count_sleeps() - before);
}

static void *count_interruptions(void *unused)
{
    for (int poller = epoll_create1(0); epoll_wait(poller, &(struct epoll_event){0}, 1, -1) < 0;)
        heard++;
    return unused;
}

static void *do_nothing(void *unused)
{
    return unused;
}

/* Starting a thread changes the signal mask, which takes a SIGCHLD that another was woken for. */
static void forks_among_pollers(void)
{
    for (int i = 0; i < 5; i++)
        start(count_interruptions);
    say_ready();
    for (int i = 0; i < 300; i++) {
        /* Since glibc 2.41, fork() blocks signals, and so lets SIGCHLD wake the others. */
        if (syscall(SYS_clone, SIGCHLD, 0L, 0L, 0L, 0L) == 0)
            _exit(0);
        wait(NULL);
        pthread_join(start(do_nothing), NULL);
    }
    printf("%ld interrupted\n", heard);
}

static void count_signal(int number)
{
    (void)number;
    heard++;
}

static void *send_both_signals(void *unused)
{
    for (; !done; usleep(5000)) {
        kill(getpid(), SIGUSR1);
        kill(getpid(), SIGWINCH);
    }
    return unused;
}

/* An ignored signal that arrives as a handler returns must not restart the call that has failed. */
static void handles_among_ignored(void)
{
    struct sigaction action = {.sa_handler = count_signal};
    sigset_t earlier;
    sigfillset(&action.sa_mask);
    sigaction(SIGUSR1, &action, NULL);
    pthread_sigmask(SIG_SETMASK, &action.sa_mask, &earlier);
    start(send_both_signals);
    say_ready();
    sigset_t between = earlier;
    sigaddset(&between, SIGUSR1);
    pthread_sigmask(SIG_SETMASK, &between, NULL);

    int poller = epoll_create1(0), wrong = 0;
    for (long before; (before = heard) < 100;) {
        epoll_pwait(poller, &(struct epoll_event){0}, 1, -1, &earlier);
        wrong += errno != EINTR || heard > before + 1;
    }
    printf("%d wrong\n", wrong);
}

/* A stop would make this write return early, with what fits in the pipe. */
static void writes(void)
{
    static char block[1 << 20];
    say_ready();
    exit(write(STDOUT_FILENO, block, sizeof block) != sizeof block);
}

/* The parent of a vfork sleeps uninterruptibly until the child ends. */
static void vforks(void)
{
    say_ready();
    if (vfork() == 0) {
        await_input();
        _exit(0);
    }
    puts("woke");
}

static void spins(void)
{
    say_ready();
    while (!done)
        sent++;
}

static void *lock_backwards(void *unused)
{
    pthread_mutex_lock(&second_lock);
    pthread_barrier_wait(&both_hold_one);
    pthread_mutex_lock(&first_lock);
    return unused;
}

static void *end_on_input(void *unused)
{
    await_input();
    exit(0);
    return unused;
}

static void deadlocks(void)
{
    pthread_barrier_init(&both_hold_one, NULL, 2);
    pthread_mutex_lock(&first_lock);
    start(lock_backwards);
    start(end_on_input);
    pthread_barrier_wait(&both_hold_one);
    say_ready();
    pthread_mutex_lock(&second_lock);
}

static void *signal_self(void *unused)
{
    pthread_mutex_lock(&first_lock);
    sent++;
    raise(SIGRTMIN);
    pthread_mutex_unlock(&first_lock);
    return unused;
}

static void *start_threads(void *unused)
{
    while (!done)
        pthread_join(start(signal_self), NULL);
    return unused;
}

/* Threads come and go, contend for a lock, and take signals, of which none may be lost. */
static void churns(void)
{
    signal(SIGRTMIN, count_signal);
    pthread_t starters[] = {start(start_threads), start(start_threads)};
    say_ready();
    await_input();
    done = 1;
    for (size_t i = 0; i < sizeof starters / sizeof *starters; i++)
        pthread_join(starters[i], NULL);
    printf("%ld lost\n", sent - heard);
}

static void name_sender(int number, siginfo_t *info, void *context)
{
    (void)context;
    dprintf(STDOUT_FILENO, "%d %d %d\n", number, info->si_code, info->si_pid);
    _exit(0);
}

static void names_sender(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = name_sender, .sa_flags = SA_SIGINFO},
              NULL);
    reads();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {
        {"reads", reads},
        {"polls", polls},
        {"polls-until-timeout", polls_until_timeout},
        {"writes", writes},
        {"vforks", vforks},
        {"spins", spins},
        {"deadlocks", deadlocks},
        {"churns", churns},
        {"names-sender", names_sender},
        {"polls-in-private", polls_in_private},
        {"forks-among-pollers", forks_among_pollers},
        {"handles-among-ignored", handles_among_ignored},
    };
    for (size_t i = 0; argc == 2 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].play();
            return 0;
        }
    }
    return 2;
}
