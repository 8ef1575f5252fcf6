#include "supervise/run/streams.h"

#include "base/file.h"
#include "supervise/run/supervisor.h"
#include "supervise/run/systemd.h"

#include <poll.h>
#include <sys/stat.h>

/* A descriptor that cannot be read or written, and needs no /dev. */
static int open_placeholder(void)
{
    return open("/", O_PATH | O_CLOEXEC);
}

void supervisor_reserve_descriptors(void)
{
    int fd;
    do
        fd = open_placeholder();
    while (fd >= 0 && fd <= STDERR_FILENO);
    close_at(&fd);
}

/* Whatever inquest opened itself closes on exec. */
void streams_close_inherited(void)
{
    AUTO_ARENA struct arena scratch = {0};
    number_list descriptors = proc_list(&scratch, "/proc/self/fd");
    vector_for_each (fd, &descriptors)
        if (*fd > STDERR_FILENO && fcntl(*fd, F_GETFD) == 0)
            close(*fd);

    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    AUTO_CLOSE int nothing = null >= 0 ? null : open_placeholder();
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
}

static bool has_waiting_reader(int fd)
{
    struct stat file;
    return fstat(fd, &file) == 0 && !systemd_is_journal(fd) &&
           (S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode) || isatty(fd));
}

struct streams streams_find(int except)
{
    AUTO_ARENA struct arena scratch = {0};
    struct streams streams = {0};
    number_list descriptors = proc_list(&scratch, "/proc/self/fd");
    vector_for_each (fd, &descriptors)
        if (*fd != except && has_waiting_reader(*fd))
            vector_append(NULL, &streams.descriptors, *fd);
    return streams;
}

void streams_free(struct streams *streams)
{
    vector_free(&streams->descriptors);
}

static int open_anew(int fd, int flags)
{
    AUTO_ARENA struct arena scratch = {0};
    return file_open(AT_FDCWD, arena_format(&scratch, "/proc/self/fd/%d", fd), flags);
}

static void replace(int fd, int replacement)
{
    dup3(replacement, fd, fd == STDERR_FILENO ? 0 : O_CLOEXEC);
}

/* With O_PATH a descriptor still leads to its pipe or terminal, but does not count as a writer. */
void streams_release(struct streams *streams)
{
    vector_for_each (fd, &streams->descriptors) {
        int path = open_anew(*fd, O_PATH);
        AUTO_CLOSE int inert = path >= 0 ? path : open_placeholder();
        replace(*fd, inert);
    }
    streams->released = true;
}

void streams_reopen(const struct streams *streams)
{
    if (!streams->released)
        return;
    vector_for_each (fd, &streams->descriptors) {
        AUTO_CLOSE int writer = open_anew(*fd, O_WRONLY | O_NOCTTY | O_NONBLOCK);
        if (writer >= 0 && fcntl(writer, F_SETFL, 0) == 0)
            replace(*fd, writer);
    }
}

void complain_without_waiting(const char *format, ...)
{
    AUTO_BUFFER struct buffer message = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&message, format, arguments);
    va_end(arguments);
    if (poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, 0) > 0)
        complain("%s", buffer_string(&message));
}
