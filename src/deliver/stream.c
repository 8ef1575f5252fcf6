#include "deliver/stream.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"

#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/uio.h>

/* In shared memory. */
struct stream {
    int fd;
    int64_t patience_ms;
    pthread_mutex_t turn;
    int64_t last_progress;
    struct slice opening; /* until it has been written */
    bool torn;            /* a writer failed or died in the middle of a line */
};

struct stream *stream_share(int fd, int64_t patience_ms)
{
    struct stream *stream = shared_new(struct stream);
    struct stat status;
    stream->fd = fd;
    stream->patience_ms = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? 0 : patience_ms;

    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&stream->turn, &attributes);
    pthread_mutexattr_destroy(&attributes);
    return stream;
}

void stream_set_opening(struct stream *stream, struct slice opening)
{
    stream->opening = (struct slice){
        memcpy(shared_memory(opening.size + 1), opening.data, opening.size), opening.size};
}

ssize_t write_some(int fd, struct slice bytes, int64_t deadline)
{
    struct pollfd reader = {.fd = fd, .events = POLLOUT};
    if (TEMP_FAILURE_RETRY(poll(&reader, 1, clock_ms_until(deadline))) == 0) {
        errno = ETIMEDOUT;
        return -1;
    }
    struct iovec all = {(void *)bytes.data, bytes.size};
    ssize_t count = pwritev2(fd, &all, 1, -1, RWF_NOWAIT);
    /* Terminals, and pipes before Linux 6.4, refuse the flag. A ready pipe has this much room. */
    if (count < 0 && errno != EPIPE && errno != EAGAIN)
        count = write(fd, bytes.data, MIN(bytes.size, PIPE_BUF));
    return count < 0 && (errno == EAGAIN || errno == EINTR) ? 0 : count;
}

/* Waiting for the turn counts too, so a hundred writers lose patience together, not in a row. */
static bool write_patiently(struct stream *stream, struct slice bytes, int64_t start)
{
    if (stream->patience_ms == 0)
        return file_write_all(stream->fd, bytes);
    while (bytes.size > 0) {
        int64_t deadline = MAX(start, stream->last_progress) + stream->patience_ms;
        ssize_t count = write_some(stream->fd, bytes, deadline);
        if (count < 0)
            return false;
        if (count > 0)
            stream->last_progress = clock_monotonic_ms();
        bytes = slice_from(bytes, (size_t)count);
    }
    return true;
}

bool stream_write(struct stream *stream, struct slice bytes)
{
    int64_t start = clock_monotonic_ms();
    if (pthread_mutex_lock(&stream->turn) == EOWNERDEAD)
        pthread_mutex_consistent(&stream->turn);
    /* Whoever follows a reader that has stalled does not wait for it a second time. */
    if (stream->torn)
        start = stream->last_progress;

    struct slice lead =
        EXCHANGE(stream->torn, true) ? SLICE("\n") : EXCHANGE(stream->opening, SLICE(""));
    bool written = write_patiently(stream, lead, start) && write_patiently(stream, bytes, start);
    stream->torn = !written;
    pthread_mutex_unlock(&stream->turn);
    return written;
}
