/* Crashes with a core of so many megabytes. One page that is written has the whole mapping dumped.
 */
#include <stdlib.h>
#include <sys/mman.h>

int main(int argc, char **argv)
{
    size_t size = (size_t)atoi(argv[argc - 1]) << 20;
    volatile char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    memory[0] = 1;
    __builtin_trap();
}
