/*
 * Whole reads and writes, and a way to open a path that a log, a core or a target supplied. On
 * failure each function leaves the cause in errno.
 */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/vector.h"

#include <fcntl.h>
#include <sys/stat.h>

/* From now on, paths under /proc that are given to this file's functions lead into `folder`. */
void file_replace_proc(int folder);

/* openat(), with O_CLOEXEC. */
int file_open(int directory, const char *path, int flags);

/*
 * Opens `path`, relative to the folder `directory` or to AT_FDCWD, for reading if it is a regular
 * file. A FIFO or a device is never opened, and gives EINVAL. Returns -1 on failure.
 */
int file_open_regular(int directory, const char *path);

/* A file in memory, to which forked processes can each append. Returns -1 on failure. */
int file_open_in_memory(const char *name);

static inline bool file_is_same(const struct stat *one, const struct stat *other)
{
    return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

/* Reads until `size` bytes or the end. Returns their number, or -1. */
ssize_t file_read_fully(int fd, void *into, size_t size);
/* Reads exactly `size` bytes at `offset`. */
bool file_read_at(int fd, void *into, size_t size, uint64_t offset);
/* Adds what is left of the file, but at most `limit` bytes, to the buffer. */
bool file_read_rest(int fd, size_t limit, struct buffer *into);
/* The same for a regular file by name, such as one in /proc. */
bool file_read(int directory, const char *path, size_t limit, struct buffer *into);
/* Where a symbolic link points, or NULL. */
char *file_read_link(struct arena *arena, int directory, const char *path);
/* Adds the names in a folder, but for "." and "..", in no particular order. */
bool file_list_folder(struct arena *arena, int directory, const char *path, string_list *names);

/* Writes everything, waiting where the descriptor is a non-blocking one. */
bool file_write_all(int fd, struct slice bytes);

/* Creates a folder and those above it, as `mkdir -p` does. */
bool file_make_folders(const char *path, mode_t mode);
