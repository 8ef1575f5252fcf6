#include "base/file.h"

#include "base/cstring.h"
#include "base/memory.h"

#include <dirent.h>
#include <limits.h>
#include <poll.h>
#include <sys/mman.h>

static int proc_replacement = -1;

void file_replace_proc(int folder)
{
    proc_replacement = folder;
}

static void redirect(int *directory, const char **path)
{
    if (proc_replacement < 0 ||
        (!string_equals(*path, "/proc") && !string_starts_with(*path, "/proc/")))
        return;
    *directory = proc_replacement;
    *path = strchr(*path + 1, '/') ? *path + strlen("/proc/") : ".";
}

int file_open(int directory, const char *path, int flags)
{
    redirect(&directory, &path);
    return openat(directory, path, flags | O_CLOEXEC);
}

static bool require_regular(const struct stat *status)
{
    if (!S_ISREG(status->st_mode))
        errno = S_ISDIR(status->st_mode) ? EISDIR : EINVAL;
    return S_ISREG(status->st_mode);
}

int file_open_regular(int directory, const char *path)
{
    /* Merely opening a device can act on it, so look first; and again, in case of a swap. */
    struct stat status;
    redirect(&directory, &path);
    if (fstatat(directory, path, &status, 0) < 0 || !require_regular(&status))
        return -1;
    AUTO_CLOSE int fd = openat(directory, path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (fd < 0 || fstat(fd, &status) < 0 || !require_regular(&status))
        return -1;
    return TAKE_FD(fd);
}

int file_open_in_memory(const char *name)
{
    AUTO_CLOSE int file = memfd_create(name, MFD_CLOEXEC);
    return file >= 0 && fcntl(file, F_SETFL, O_APPEND) == 0 ? TAKE_FD(file) : -1;
}

ssize_t file_read_fully(int fd, void *into, size_t size)
{
    size_t done = 0;
    while (done < size) {
        ssize_t count = TEMP_FAILURE_RETRY(read(fd, (char *)into + done, size - done));
        if (count < 0)
            return -1;
        if (count == 0)
            break;
        done += (size_t)count;
    }
    return (ssize_t)done;
}

bool file_read_at(int fd, void *into, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t count =
            TEMP_FAILURE_RETRY(pread(fd, (char *)into + done, size - done, (off_t)(offset + done)));
        if (count == 0)
            errno = ENODATA;
        if (count <= 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

bool file_read_rest(int fd, size_t limit, struct buffer *into)
{
    for (size_t done = 0; done < limit;) {
        size_t wanted = MIN(limit - done, done + 4 * KIB);
        ssize_t count = file_read_fully(fd, buffer_reserve(into, wanted), wanted);
        buffer_commit(into, count < 0 ? 0 : (size_t)count);
        if (count < (ssize_t)wanted)
            return count >= 0;
        done += wanted;
    }
    return true;
}

bool file_read(int directory, const char *path, size_t limit, struct buffer *into)
{
    AUTO_CLOSE int fd = file_open_regular(directory, path);
    return fd >= 0 && file_read_rest(fd, limit, into);
}

char *file_read_link(struct arena *arena, int directory, const char *path)
{
    char destination[PATH_MAX];
    redirect(&directory, &path);
    ssize_t size = readlinkat(directory, path, destination, sizeof destination);
    return size < 0 ? NULL : arena_slice(arena, (struct slice){destination, (size_t)size});
}

bool file_list_folder(struct arena *arena, int directory, const char *path, string_list *names)
{
    AUTO_CLOSE int fd = file_open(directory, path, O_RDONLY | O_DIRECTORY);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder)
        return false;
    fd = -1; /* the stream owns it now */
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (!string_is_any(entry->d_name, ".", ".."))
            vector_append(arena, names, arena_string(arena, entry->d_name));
    closedir(folder);
    return true;
}

bool file_write_all(int fd, struct slice bytes)
{
    while (bytes.size > 0) {
        ssize_t count = TEMP_FAILURE_RETRY(write(fd, bytes.data, bytes.size));
        if (count >= 0)
            bytes = slice_from(bytes, (size_t)count);
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        else
            return false;
    }
    return true;
}

bool file_make_folders(const char *path, mode_t mode)
{
    AUTO_FREE char *copy = xstrdup(path);
    for (char *slash = strchr(copy, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(copy, mode); /* a failure here shows in the last mkdir */
        *slash = '/';
    }
    return mkdir(path, mode) == 0 || errno == EEXIST;
}
