/* Allocates in every way, with nothing but the C library. With an argument it then overruns a
 * block. */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *volatile kept;

int main(int argc, char **argv)
{
    void *blocks[] = {malloc(8),       calloc(2, 8),          realloc(strdup("x"), 99),
                      memalign(64, 8), aligned_alloc(64, 64), NULL};
    if (posix_memalign(&blocks[5], 64, 8) != 0)
        return 1;
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) {
        if (!(kept = blocks[i]))
            return 1;
        free(kept);
    }
    puts("started");
    fflush(stdout);
    if (argc == 1)
        return 0;
    kept = malloc(32);
    memset(kept, 'x', 32 + strlen(argv[1]));
    return **(char **)kept;
}
