/* endings SCENE: ways for a supervised process to end. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHILDREN = 200, THREADS = 8, CROWD = 300, SIGNALS_EACH = 10 };

static int *volatile nowhere;
static sigjmp_buf recovery;
static pthread_barrier_t together;

__attribute__((noinline)) static void first_fault(void)
{
    *nowhere = 1;
}

__attribute__((noinline)) static void harmless_fault(void)
{
    nowhere[2] = 2;
}

static void recover(int number)
{
    siglongjmp(recovery, number);
}

static void survive_faults(int count)
{
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = recover, .sa_flags = SA_NODEFER}, NULL);
    for (volatile int i = 0; i < count; i++)
        if (!sigsetjmp(recovery, 1))
            harmless_fault();
}

static void fault_again_and_exit(int number)
{
    survive_faults(100);
    _exit(number);
}

static void handler_exits(void)
{
    survive_faults(100);
    sigaction(SIGSEGV,
              &(struct sigaction){.sa_handler = fault_again_and_exit, .sa_flags = SA_NODEFER},
              NULL);
    first_fault();
}

static void survives(void)
{
    survive_faults(100);
    exit(3);
}

static void *fault_together(void *unused)
{
    pthread_barrier_wait(&together);
    first_fault();
    return unused;
}

static void threads_at_once(void)
{
    pthread_barrier_init(&together, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&(pthread_t){0}, NULL, fault_together, NULL);
    pause();
}

static void *fault_after(void *thread)
{
    pthread_join((pthread_t)thread, NULL);
    first_fault();
    return NULL;
}

static void main_thread_gone(void)
{
    pthread_create(&(pthread_t){0}, NULL, fault_after, (void *)pthread_self());
    pthread_exit(NULL);
}

static void undumpable(void)
{
    prctl(PR_SET_DUMPABLE, 0);
    first_fault();
}

static void children_at_once(void)
{
    int gate[2];
    if (pipe(gate) < 0)
        abort();
    for (int i = 0; i < CHILDREN; i++) {
        if (fork() == 0) {
            close(gate[1]);
            if (read(gate[0], &(char){0}, 1) == 0)
                first_fault();
        }
    }
    close(gate[1]);
    int crashed = 0;
    for (int status; wait(&status) > 0;)
        crashed += WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV;
    printf("%d\n", crashed);
}

static void aborts_after_child(void)
{
    if (fork() != 0)
        wait(NULL);
    abort();
}

static void *idle(void *unused)
{
    pause();
    return unused;
}

static void leaks(void)
{
    pthread_create(&(pthread_t){0}, NULL, idle, NULL);
    for (int i = 0; i < THREADS; i++)
        nowhere = malloc(sizeof *nowhere);
}

static atomic_int signals_heard, children_reaped;

static void count_signal(int number)
{
    (void)number;
    signals_heard++;
}

static void *act_in_crowd(void *unused)
{
    pthread_barrier_wait(&together);
    for (int i = 0; i < SIGNALS_EACH; i++)
        raise(SIGUSR1);
    pid_t child = vfork();
    if (child == 0)
        _exit(0);
    children_reaped += waitpid(child, NULL, 0) == child;
    pthread_barrier_wait(&together);
    return idle(unused);
}

/* So many stops at once that most of their SIGCHLDs merge. */
static void crowd(void)
{
    signal(SIGUSR1, count_signal);
    pthread_barrier_init(&together, NULL, CROWD + 1);
    for (int i = 0; i < CROWD; i++)
        pthread_create(&(pthread_t){0}, NULL, act_in_crowd, NULL);
    pthread_barrier_wait(&together);
    pthread_barrier_wait(&together);
    dprintf(STDOUT_FILENO, "%d signals, %d children\n", signals_heard, children_reaped);
    first_fault();
}

static void identity(void)
{
    printf("%d %s\n", geteuid(), getenv("GREETING"));
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {
        {"fault", first_fault},
        {"handler-exits", handler_exits},
        {"survives", survives},
        {"threads-at-once", threads_at_once},
        {"main-thread-gone", main_thread_gone},
        {"undumpable", undumpable},
        {"children-at-once", children_at_once},
        {"identity", identity},
        {"aborts", abort},
        {"aborts-after-child", aborts_after_child},
        {"leaks", leaks},
        {"crowd", crowd},
    };
    for (size_t i = 0; argc == 2 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].play();
            return 0;
        }
    }
    return 2;
}
