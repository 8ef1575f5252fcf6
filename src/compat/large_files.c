/*
 * The names that newer headers of glibc give to some functions under _FILE_OFFSET_BITS=64. On a
 * 64-bit processor the old names mean the same, types included.
 */
#undef _FILE_OFFSET_BITS
#include <fcntl.h>

#ifdef __GLIBC__

#include <fts.h>
#include <stdarg.h>

_Static_assert(sizeof(off_t) == sizeof(off64_t), "this needs a 64-bit processor");

int fcntl64(int fd, int cmd, ...)
{
    va_list arguments;
    va_start(arguments, cmd);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    return fcntl(fd, cmd, argument);
}

FTS64 *fts64_open(char *const *roots, int flags,
                  int (*compare)(const FTSENT64 **, const FTSENT64 **))
{
    return (FTS64 *)fts_open(roots, flags, (int (*)(const FTSENT **, const FTSENT **))compare);
}

FTSENT64 *fts64_read(FTS64 *walk)
{
    return (FTSENT64 *)fts_read((FTS *)walk);
}

int fts64_set(FTS64 *walk, FTSENT64 *entry, int instruction)
{
    return fts_set((FTS *)walk, (FTSENT *)entry, instruction);
}

int fts64_close(FTS64 *walk)
{
    return fts_close((FTS *)walk);
}

#endif
