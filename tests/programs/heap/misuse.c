/* One misuse of the heap for each function. It is both a program and a library for runtimes. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wfree-nonheap-object"
#define VISIBLE __attribute__((noinline))

/* Volatile, so that the compiler neither sees the misuse nor drops it. */
static char *volatile block, *volatile neighbour, *volatile fence;
static volatile size_t excess;

/* This compiles to a jump, and so leaves no return address in the library. */
VISIBLE char *block_new(size_t size)
{
    return malloc(size);
}

VISIBLE void block_fill(char *start, size_t size)
{
    for (volatile char *byte = start; byte < start + size; byte++)
        *byte = "overflow"[(byte - start) % 8];
}

VISIBLE void block_release(char *start)
{
    free(start);
    excess = 0;
}

static void allocate(size_t size)
{
    block = block_new(size);
    neighbour = block_new(size);
    fence = block_new(size);
}

VISIBLE void overrun(void)
{
    allocate(20000);
    block_fill(block, 20016);
    block_release(neighbour);
    block_release(block);
}

VISIBLE void off_by_one(void)
{
    allocate(20008);
    block[20008] = '\0';
    block_release(neighbour);
    block_release(block);
}

VISIBLE void overrun_with_pointers(void)
{
    allocate(20000);
    for (size_t i = 0; i < 20016 / sizeof(void *); i++)
        ((void (*volatile *)(char *))block)[i] = block_release;
    block_release(neighbour);
}

VISIBLE void use_after_free(void)
{
    allocate(20000);
    block_release(block);
    block_fill(block, 16);
    neighbour = block_new(20000);
}

VISIBLE void use_after_small_free(void)
{
    allocate(200);
    block_release(neighbour);
    block_release(block);
    block_fill(block + 1, 7);
    block[0]++;
    allocate(200);
}

VISIBLE void double_free(void)
{
    allocate(200);
    block_release(block);
    block_release(block);
    excess = 0;
}

VISIBLE void invalid_free(void)
{
    allocate(200);
    block_release(block + 16);
    excess = 0;
}

VISIBLE void invalid_free_of_static(void)
{
    block = (char *)&excess;
    block_release(block);
    excess = 0;
}

/* More live blocks than the guard's budget has room for, then a misuse of a rare kind. */
VISIBLE void overrun_after_many(void)
{
    for (int i = 0; i < 60000; i++)
        fence = block_new(24);
    overrun();
}

static void *overrun_as_thread(void *unused)
{
    overrun();
    return unused;
}

VISIBLE void overrun_in_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, overrun_as_thread, NULL);
    pthread_join(thread, NULL);
}

VISIBLE void healthy(void)
{
    unsigned long sum = 0;
    for (size_t size = 0; size < 9000; size += 7) {
        unsigned char *bytes = calloc(size + 1, 1);
        bytes[size] = (unsigned char)size;
        unsigned char *longer = realloc(bytes, 2 * size + 1);
        void *aligned = aligned_alloc(256, size);
        if (!longer || (size_t)aligned % 256 != 0)
            abort();
        sum += longer[0] + longer[size];
        free(longer);
        free(aligned);
    }
    printf("%lu\n", sum);
    fflush(stdout);
}
