/* Gets into the kinds of trouble that a container's limits cause. Usage: trouble KIND [ARGUMENT] */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MIB = 1 << 20, PAGE = 4096 };

__attribute__((noinline)) static void crash(void)
{
    volatile int *volatile nowhere = NULL;
    *nowhere = 1;
}

__attribute__((noinline)) static void fill_pages(volatile char *pages, size_t size)
{
    for (size_t i = 0; i < size; i += PAGE)
        pages[i] = 1;
}

/* `steps` names what happens to the file between mapping it and writing to it. */
static void write_mapped(const char *path, const char *steps)
{
    int fd = open(path, O_RDWR | O_CREAT, 0600);
    if (ftruncate(fd, MIB) < 0)
        exit(1);
    char *pages = mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (strstr(steps, "truncate") && ftruncate(fd, PAGE) < 0)
        exit(1);
    if (strstr(steps, "delete"))
        unlink(path);
    if (strstr(steps, "close"))
        close(fd);
    fill_pages(pages, MIB);
}

static void *take_memory(size_t size)
{
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/* Stops by itself, should the test's limit not hold. */
static void hoard_memory(void)
{
    for (int i = 0; i < 512; i++)
        fill_pages(take_memory(MIB), MIB);
}

static void *idle(void *unused)
{
    pause();
    return unused;
}

static bool spend_one(const char *what)
{
    static int turn;
    pthread_t thread;
    if (strcmp(what, "descriptors") == 0)
        return dup(0) >= 0;
    if (strcmp(what, "threads") == 0)
        return pthread_create(&thread, NULL, idle, NULL) == 0;
    if (strcmp(what, "mappings") == 0) /* neighbours that differ cannot be merged */
        return mmap(NULL, PAGE, turn++ % 2, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED;
    return take_memory(MIB) != MAP_FAILED;
}

/* The children wait at a pipe, so that all crash at once when it closes. */
static void crash_together(int count)
{
    int gate[2];
    if (pipe(gate) < 0)
        exit(1);
    for (int i = 0; i < count; i++) {
        if (fork() == 0) {
            close(gate[1]);
            if (read(gate[0], &i, 1) == 0)
                crash();
            _exit(1);
        }
    }
    close(gate[1]);
    while (wait(NULL) > 0)
        continue;
}

int main(int argc, char **argv)
{
    const char *kind = argv[1];
    if (strcmp(kind, "map") == 0) {
        write_mapped(argv[2], argc > 3 ? argv[3] : "");
    } else if (strcmp(kind, "hoard") == 0) {
        hoard_memory();
    } else if (strcmp(kind, "together") == 0) {
        crash_together(atoi(argv[2]));
    } else {
        while (strcmp(kind, "spend") == 0 && spend_one(argv[2]))
            continue;
        crash();
    }
    return 0;
}
