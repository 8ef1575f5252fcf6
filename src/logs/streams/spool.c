#include "logs/streams/spool.h"

#include "base/file.h"
#include "base/memory.h"

#include <sys/mman.h>

enum { BLOCK = 128 * KIB };

/* /var/tmp comes before /tmp, which is often in memory. */
int spool_open(void)
{
    const char *const folders[] = {getenv("TMPDIR"), "/var/tmp", "/tmp"};
    array_for_each (folder, folders) {
        int fd = *folder ? open(*folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600) : -1;
        if (fd >= 0)
            return fd;
    }
    return memfd_create("inquest", MFD_CLOEXEC);
}

static bool block_write(int fd, const char *block, size_t size)
{
    bool is_hole = block[0] == '\0' && memcmp(block, block + 1, size - 1) == 0;
    return is_hole ? lseek(fd, (off_t)size, SEEK_CUR) >= 0
                   : file_write_all(fd, (struct slice){block, size});
}

static bool stream_copy(struct stream *stream, int fd)
{
    AUTO_FREE char *block = xmalloc(BLOCK);
    for (ssize_t count; (count = stream_read(stream, block, BLOCK, NO_DEADLINE)) > 0;)
        if (!block_write(fd, block, (size_t)count))
            return false;
    return ftruncate(fd, lseek(fd, 0, SEEK_CUR)) == 0 && lseek(fd, 0, SEEK_SET) == 0;
}

int spool_stream(struct stream *stream, struct error *error)
{
    AUTO_CLOSE int fd = spool_open();
    if (fd >= 0 && stream_copy(stream, fd))
        return TAKE_FD(fd);
    error_set_errno(error, "cannot unpack it into a temporary file (TMPDIR says where)");
    return -1;
}
