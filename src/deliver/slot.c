#include "deliver/slot.h"

#include "base/file.h"
#include "base/memory.h"
#include "deliver/folder.h"

#include <libgen.h>
#include <sys/file.h>
#include <sys/stat.h>

/* Never O_TRUNC, which would give back the reserved space. A FIFO with no reader fails at once. */
enum { SLOT_FLAGS = O_WRONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK };

int slot_copy_stream(const char *path)
{
    enum { HIGHEST_FROM_A_SHELL = 63 };
    struct stat file, stream;
    if (stat(path, &file) < 0)
        return -1;
    for (int fd = STDOUT_FILENO; fd <= HIGHEST_FROM_A_SHELL; fd++)
        if (fstat(fd, &stream) == 0 && file_is_same(&stream, &file) &&
            (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY)
            return fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    return -1;
}

void slot_reserve(const char *path, size_t size)
{
    AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, path);
    AUTO_CLOSE int writable = fd < 0 ? -1 : open(path, SLOT_FLAGS);
    if (writable >= 0)
        fallocate(writable, FALLOC_FL_KEEP_SIZE, 0, (off_t)size);
}

static bool is_writable(const char *path)
{
    AUTO_FREE char *copy = xasprintf("%s", path);
    struct stat status;
    if (stat(path, &status) < 0)
        return errno == ENOENT && folder_takes_files(dirname(copy));
    errno = EISDIR;
    return !S_ISDIR(status.st_mode) && faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0;
}

bool slot_check(const char *path, struct error *error)
{
    return is_writable(path) || error_set_errno(error, "cannot write to %s", path);
}

bool slot_write(const char *path, struct slice message, struct error *error)
{
    AUTO_CLOSE int fd = open(path, SLOT_FLAGS | O_CREAT, 0666);
    if (fd >= 0) {
        flock(fd, LOCK_EX);
        /* A device or a pipe cannot be truncated, and says so with EINVAL. */
        if (write(fd, message.data, message.size) == (ssize_t)message.size &&
            (ftruncate(fd, (off_t)message.size) == 0 || errno == EINVAL))
            return true;
    }
    return error_set_errno(error, "cannot write to %s", path);
}
