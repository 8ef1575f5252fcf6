/*
 * Crashes with a core of so many megabytes, on a machine that need not have them: a mapping is
 * dumped whole once any of it has been written.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { MIB = 1 << 20, WRITTEN = 4 * MIB };

int main(int argc, char **argv)
{
    size_t size = (size_t)atoi(argv[argc - 1]) * MIB;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    memset(memory, 1, WRITTEN);
    __builtin_trap();
}
