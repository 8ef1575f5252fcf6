/* What glibc's headers have and musl's lack. The build includes this first where the library is
 * musl. */
#pragma once

#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include <linux/mount.h>
#ifndef STATX_TYPE /* before musl 1.2.5 */
#include <linux/stat.h>
#endif

#ifndef AT_STATX_SYNC_TYPE
#define AT_STATX_SYNC_TYPE 0x6000
#define AT_STATX_DONT_SYNC 0x4000
#endif
#ifndef RWF_NOWAIT
#define RWF_NOWAIT 0x8
#endif
#define RTLD_DEEPBIND 0x8
#define S_BLKSIZE 512
#define W_EXITCODE(status, signal) ((status) << 8 | (signal))
#define W_STOPCODE(signal) ((signal) << 8 | 0x7f)

#define TEMP_FAILURE_RETRY(call)                                                                   \
    ({                                                                                             \
        long result_;                                                                              \
        do                                                                                         \
            result_ = (call);                                                                      \
        while (result_ == -1 && errno == EINTR);                                                   \
        result_;                                                                                   \
    })

/* Its allocator has no settings. */
#define mallopt(setting, value) ((void)0)

/* The other files of this folder define these. */
int tgkill(pid_t pid, pid_t thread, int signal);
ssize_t pwritev2(int fd, const struct iovec *parts, int count, off_t offset, int flags);
int fsopen(const char *type, unsigned flags);
int fsconfig(int context, unsigned command, const char *key, const void *value, int more);
int fsmount(int context, unsigned flags, unsigned attributes);
int statx(int folder, const char *path, int flags, unsigned mask, struct statx *status);
void closefrom(int first);
const char *sigabbrev_np(int sig);
const char *sigdescr_np(int sig);
