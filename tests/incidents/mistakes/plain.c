/* A C library for any language's FFI. Each caller makes its own mistakes with it. */
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef float vector __attribute__((vector_size(16)));

static int (*listener)(long);
static struct sigaction previous;
static int *volatile table;

int crash(void)
{
    return *table + 1;
}

int measure(const char *text)
{
    return (int)strlen(text) + 1;
}

void watch(int (*function)(long))
{
    listener = function;
}

int notify(long value)
{
    return listener(value) + 1;
}

int notify_last(long value)
{
    return listener(value);
}

const char *version(void)
{
    static const char text[] __attribute__((aligned(64))) = "1.0";
    return text;
}

struct channel {
    long id;
    int (*former)(long), (*listener)(long);
};

struct channel *channel_open(int (*function)(long))
{
    struct channel *channel = calloc(1, sizeof *channel);
    channel->listener = function;
    return channel;
}

void channel_replace(struct channel *channel, int (*function)(long))
{
    channel->former = channel->listener;
    channel->listener = function;
}

int channel_notify(struct channel *channel, long value)
{
    int answer = channel->listener(value);
    channel->id += answer;
    return answer;
}

static void *notify_once(void *unused)
{
    notify(1);
    return unused;
}

int notify_on_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, notify_once, NULL);
    return pthread_join(thread, NULL);
}

/* Cut to 32 bits, its address must not lie by chance in a program that is not PIE, or its heap. */
long *counter_open(void)
{
    long *counter;
    do
        counter = calloc(1, 1 << 26);
    while ((uint32_t)(uintptr_t)counter < 0x50000000);
    return counter;
}

int counter_add(long *counter)
{
    return (int)++*counter;
}

void counter_close(long *counter)
{
    free(counter);
}

int scale(vector *values)
{
    *values *= 2;
    return 0;
}

int fill_buffer(void)
{
    volatile char buffer[1200 * 1024];
    for (size_t i = sizeof buffer; i-- > 0;)
        buffer[i] = 1;
    return buffer[0];
}

int recurse(long depth)
{
    volatile long kept[8] = {depth};
    return depth < 0 ? 0 : recurse(depth + 1) + (int)kept[0];
}

static void raise_again(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}

static void leave(int number)
{
    _exit(number);
}

static void pass_on(int number, siginfo_t *info, void *context)
{
    previous.sa_sigaction(number, info, context);
    table = NULL;
}

void handle_by_raising(void)
{
    signal(SIGSEGV, raise_again);
}

static void *litter;

/* Its frame has an address that is another library's, as what an earlier call left may be. */
static void return_over_litter(int number)
{
    void *volatile frame[4] = {litter, litter, litter, litter};
    signal(number, SIG_DFL);
    (void)frame[0];
}

void handle_over_litter(void *address)
{
    litter = address;
    signal(SIGSEGV, return_over_litter);
}

void handle_by_leaving(void)
{
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = leave, .sa_flags = SA_ONSTACK}, NULL);
}

void handle_by_default(void)
{
    signal(SIGSEGV, SIG_DFL);
}

void handle_by_chaining(void)
{
    struct sigaction action = {.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaction(SIGSEGV, &action, &previous);
}

void handle_on_own_stack(void)
{
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO},
              &previous);
}

void handle_for_a_moment(void)
{
    signal(SIGSEGV, signal(SIGSEGV, leave));
}

void handle_and_restore(void)
{
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = leave}, &previous);
    sigaction(SIGSEGV, &previous, NULL);
}

static void notify_again(void)
{
    notify(0);
}

void notify_at_exit(void)
{
    atexit(notify_again);
}

static void *keep_reading(void *unused)
{
    while (*table == 0)
        usleep(1000);
    return unused;
}

static void close_table(void)
{
    table = NULL;
    for (;;)
        pause();
}

void start_reader(void)
{
    pthread_t reader;
    table = calloc(1, sizeof *table);
    atexit(close_table);
    pthread_create(&reader, NULL, keep_reading, NULL);
}

static volatile int reporting;

static void report_for_ever(int number)
{
    for (;;)
        reporting = number;
}

static void close_table_and_go_on(void)
{
    table = NULL;
    while (!reporting)
        usleep(1000);
}

void start_reader_with_slow_handler(void)
{
    pthread_t reader;
    table = calloc(1, sizeof *table);
    signal(SIGSEGV, report_for_ever);
    atexit(close_table_and_go_on);
    pthread_create(&reader, NULL, keep_reading, NULL);
}

static pthread_t writer;
static volatile int stopping;

static int is_joined(void)
{
    char path[64];
    long call = -1;
    snprintf(path, sizeof path, "/proc/self/task/%d/syscall", getpid());
    FILE *file = fopen(path, "r");
    int found = fscanf(file, "%ld", &call);
    fclose(file);
    return found == 1 && call == SYS_futex;
}

static void *write_when_joined(void *unused)
{
    while (!stopping || !is_joined())
        usleep(1000);
    *table = 1;
    return unused;
}

static void join_writer(void)
{
    stopping = 1;
    pthread_join(writer, NULL);
}

void start_writer(void)
{
    atexit(join_writer);
    pthread_create(&writer, NULL, write_when_joined, NULL);
}
