#include "deliver/outlet.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"

#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/uio.h>

/* In shared memory. */
struct outlet {
    int fd;
    int64_t patience_ms;
    pthread_mutex_t turn;
    int64_t last_progress;
    struct slice opening; /* until it has been written */
    bool torn;            /* a writer failed or died in the middle of a line */
};

struct outlet *outlet_share(int fd, int64_t patience_ms)
{
    struct outlet *outlet = shared_new(struct outlet);
    struct stat status;
    outlet->fd = fd;
    outlet->patience_ms = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? 0 : patience_ms;

    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&outlet->turn, &attributes);
    pthread_mutexattr_destroy(&attributes);
    return outlet;
}

void outlet_set_opening(struct outlet *outlet, struct slice opening)
{
    outlet->opening = opening;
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
static bool write_patiently(struct outlet *outlet, struct slice bytes, int64_t start)
{
    if (outlet->patience_ms == 0)
        return file_write_all(outlet->fd, bytes);
    while (bytes.size > 0) {
        int64_t deadline = MAX(start, outlet->last_progress) + outlet->patience_ms;
        ssize_t count = write_some(outlet->fd, bytes, deadline);
        if (count < 0)
            return false;
        if (count > 0)
            outlet->last_progress = clock_monotonic_ms();
        bytes = slice_from(bytes, (size_t)count);
    }
    return true;
}

bool outlet_write(struct outlet *outlet, struct slice bytes)
{
    int64_t start = clock_monotonic_ms();
    if (pthread_mutex_lock(&outlet->turn) == EOWNERDEAD)
        pthread_mutex_consistent(&outlet->turn);
    /* Whoever follows a reader that has stalled does not wait for it a second time. */
    if (outlet->torn)
        start = outlet->last_progress;

    struct slice lead =
        EXCHANGE(outlet->torn, true) ? SLICE("\n") : EXCHANGE(outlet->opening, SLICE(""));
    bool written = write_patiently(outlet, lead, start) && write_patiently(outlet, bytes, start);
    outlet->torn = !written;
    pthread_mutex_unlock(&outlet->turn);
    return written;
}
