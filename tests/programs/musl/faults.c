/* Ways to die in or under musl, and look-alikes. */
#include "../capture/scenario.h"

#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

static volatile int zero;
static char *volatile kept[4];

FRAME static int load(int *pointer)
{
    return *pointer;
}

FRAME static void assertion(void)
{
    assert(zero == 0);
    assert(zero == 1);
    assert(zero == 2);
}

FRAME static void aborts(void)
{
    abort();
}

FRAME static int compare(const void *left, const void *right)
{
    return *(const int *)left == 17 ? load(NULL) : *(const int *)left - *(const int *)right;
}

FRAME static void sorts(void)
{
    int numbers[40];
    for (int i = 0; i < 40; i++)
        numbers[i] = i * 7 % 40;
    qsort(numbers, 40, sizeof *numbers, compare);
}

FRAME static void prints(void)
{
    char text[64];
    snprintf(text, sizeof text, "%d %s", 1, (char *)16 + zero);
    puts(text);
}

FRAME static void on_signal(int number)
{
    zero = load(NULL) + number;
}

FRAME static void in_handler(void)
{
    signal(SIGALRM, on_signal);
    ualarm(1000, 100000);
    for (;;)
        sleep(1);
}

FRAME static void *work(void *argument)
{
    assertion();
    return argument;
}

FRAME static void in_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
}

FRAME static void at_exit(void)
{
    atexit(aborts);
    exit(0);
}

FRAME static void fill(char *buffer, size_t size)
{
    memset(buffer, 'x', size);
}

FRAME __attribute__((stack_protect)) static void smashes(void)
{
    char buffer[8];
    fill(buffer, 10);
}

FRAME static void frees_twice(void)
{
    kept[0] = malloc(24);
    kept[1] = malloc(24);
    free(kept[1]);
    free(kept[1]);
}

/* Its group is unmapped with it, so the second free() cannot even read its header. */
FRAME static void frees_large_twice(void)
{
    kept[0] = malloc(200000);
    free(kept[0]);
    free(kept[0]);
}

FRAME static void overruns(void)
{
    kept[0] = malloc(100);
    fill(kept[0], 101);
    free(kept[0]);
}

/* It ends with a jump to free(), and so leaves no frame. */
__attribute__((noipa)) static void release(char *volatile *block)
{
    free(*block);
}

FRAME static void overruns_and_releases(void)
{
    kept[0] = malloc(100);
    fill(kept[0], 101);
    release(kept);
    kept[0] = NULL;
}

FRAME static void overruns_and_grows(void)
{
    kept[0] = malloc(100);
    fill(kept[0], 101);
    kept[0] = realloc(kept[0], 5000);
}

FRAME static void overruns_and_allocates(void)
{
    kept[0] = malloc(24);
    fill(kept[0], 40);
    kept[1] = malloc(24);
}

FRAME static void frees_middle(void)
{
    kept[0] = malloc(100);
    free(kept[0] + 3);
}

FRAME static void frees_wild(void)
{
    kept[0] = malloc(100);
    kept[1] = (char *)0x123456780;
    free(kept[1]);
}

FRAME static void *idle(void *argument)
{
    for (;;)
        pause();
    return argument;
}

/* musl traps here too, and the heap is whole. */
FRAME static void joins_detached(void)
{
    pthread_t thread;
    kept[0] = malloc(100);
    pthread_create(&thread, NULL, idle, NULL);
    pthread_detach(thread);
    pthread_join(thread, NULL);
}

__attribute__((noipa)) static void allocate_and_join(pthread_t thread)
{
    kept[0] = malloc(100);
    pthread_join(thread, NULL);
}

FRAME static void joins_detached_last(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, idle, NULL);
    pthread_detach(thread);
    allocate_and_join(thread);
    kept[0] = NULL;
}

FRAME static void closes_garbage(void)
{
    kept[0] = calloc(1, 400);
    fclose((FILE *)kept[0]);
}

FRAME static void recurses(void)
{
    free(kept[0]);
    kept[0] = malloc(24);
    recurses();
}

FRAME static void *recurse(void *argument)
{
    recurses();
    return argument;
}

FRAME static void overflows_in_malloc(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, recurse, NULL);
    pthread_join(thread, NULL);
}

PLAY(SCENARIO(assertion), SCENARIO(aborts), SCENARIO(sorts), SCENARIO(prints), SCENARIO(in_handler),
     SCENARIO(in_thread), SCENARIO(at_exit), SCENARIO(smashes), SCENARIO(frees_twice),
     SCENARIO(frees_large_twice), SCENARIO(overruns), SCENARIO(overruns_and_grows),
     SCENARIO(overruns_and_allocates), SCENARIO(frees_middle), SCENARIO(frees_wild),
     SCENARIO(joins_detached), SCENARIO(closes_garbage), SCENARIO(overflows_in_malloc),
     SCENARIO(overruns_and_releases), SCENARIO(joins_detached_last))
