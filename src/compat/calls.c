/*
 * System calls for which an older C library has no function. Where the kernel is too old as well,
 * those that inquest cannot do without are made from older ones, and the rest fail with ENOSYS.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <paths.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <unistd.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

pid_t gettid(void)
{
    return (pid_t)syscall(SYS_gettid);
}

int tgkill(pid_t pid, pid_t thread, int signal)
{
    return (int)syscall(SYS_tgkill, pid, thread, signal);
}

ssize_t getrandom(void *into, size_t size, unsigned flags)
{
    return syscall(SYS_getrandom, into, size, flags);
}

ssize_t pwritev2(int fd, const struct iovec *parts, int count, off_t offset, int flags)
{
    return syscall(SYS_pwritev2, fd, parts, count, offset, 0L, flags);
}

int fsopen(const char *type, unsigned flags)
{
    return (int)syscall(SYS_fsopen, type, flags);
}

int fsconfig(int context, unsigned command, const char *key, const void *value, int more)
{
    return (int)syscall(SYS_fsconfig, context, command, key, value, more);
}

int fsmount(int context, unsigned flags, unsigned attributes)
{
    return (int)syscall(SYS_fsmount, context, flags, attributes);
}

/* Before Linux 3.17, a temporary file that has lost its name. It cannot be sealed. */
int memfd_create(const char *name, unsigned flags)
{
    int fd = (int)syscall(SYS_memfd_create, name, flags);
    if (fd >= 0 || errno != ENOSYS || (flags & ~MFD_CLOEXEC))
        return fd;

    const char *folders[] = {getenv("TMPDIR"), _PATH_TMP, "/dev/shm"};
    for (size_t i = 0; fd < 0 && i < sizeof folders / sizeof *folders; i++) {
        if (!folders[i] || !*folders[i])
            continue;
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s.XXXXXX", folders[i], name);
        fd = mkostemp(path, flags ? O_CLOEXEC : 0);
        if (fd >= 0)
            unlink(path);
    }
    return fd;
}

static struct statx_timestamp timestamp_of(struct timespec time)
{
    return (struct statx_timestamp){.tv_sec = time.tv_sec, .tv_nsec = (unsigned)time.tv_nsec};
}

/* Linux has it since 4.11. Docker's filter answered EPERM until 2018, which no file gives. */
int statx(int folder, const char *path, int flags, unsigned mask, struct statx *status)
{
    int result = (int)syscall(SYS_statx, folder, path, flags, mask, status);
    if (result == 0 || (errno != ENOSYS && errno != EPERM))
        return result;

    struct stat basic;
    if (fstatat(folder, path, &basic, flags & ~AT_STATX_SYNC_TYPE) < 0)
        return -1;
    *status = (struct statx){
        .stx_mask = STATX_BASIC_STATS,
        .stx_blksize = (unsigned)basic.st_blksize,
        .stx_nlink = (unsigned)basic.st_nlink,
        .stx_uid = basic.st_uid,
        .stx_gid = basic.st_gid,
        .stx_mode = (unsigned short)basic.st_mode,
        .stx_ino = basic.st_ino,
        .stx_size = (size_t)basic.st_size,
        .stx_blocks = (size_t)basic.st_blocks,
        .stx_atime = timestamp_of(basic.st_atim),
        .stx_ctime = timestamp_of(basic.st_ctim),
        .stx_mtime = timestamp_of(basic.st_mtim),
        .stx_rdev_major = major(basic.st_rdev),
        .stx_rdev_minor = minor(basic.st_rdev),
        .stx_dev_major = major(basic.st_dev),
        .stx_dev_minor = minor(basic.st_dev),
    };
    return 0;
}

/* One call since Linux 5.9. Trying every number is the last resort: there may be a billion. */
void closefrom(int first)
{
    if (syscall(SYS_close_range, first, UINT_MAX, 0) == 0)
        return;

    DIR *listing = opendir("/proc/self/fd");
    if (!listing) {
        for (long fd = sysconf(_SC_OPEN_MAX); --fd >= first;)
            close((int)fd);
        return;
    }
    for (const struct dirent *entry; (entry = readdir(listing));) {
        char *end;
        long fd = strtol(entry->d_name, &end, 10);
        if (!*end && fd >= first && fd != dirfd(listing))
            close((int)fd);
    }
    closedir(listing);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
