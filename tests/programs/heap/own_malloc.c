/* An allocator that is linked into the program. It never reuses a byte. */
#include <stddef.h>

void *malloc(size_t size)
{
    static _Alignas(16) char space[1 << 20];
    static size_t used;
    void *block = space + used;
    used += (size + 15) & ~(size_t)15;
    return block;
}

void free(void *block)
{
    (void)block;
}
