#include "symbols/cache.h"

#include "base/cstring.h"
#include "base/file.h"
#include "base/memory.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

struct cached_file {
    const char *name;
    struct stat status;
};

DEFINE_CLEANUP(DIR *, closedir)

/* Under sudo, HOME may still be another user's, who must neither feed root nor get its files. */
static bool is_anothers(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_uid != geteuid();
}

static char *entry_path(const struct elf_file *file)
{
    const char *home = getenv("XDG_CACHE_HOME"), *below = "";
    if (!string_starts_with(home, "/")) {
        home = getenv("HOME");
        below = "/.cache";
    }
    if (!string_starts_with(home, "/") || (geteuid() == 0 && is_anothers(home)))
        return NULL;
    AUTO_FREE char *folder = xasprintf("%s%s/inquest/symbols", home, below);
    if (is_anothers(folder))
        return NULL;
    return file->build_id ? xasprintf("%s/%.64s", folder, file->build_id)
                          : xasprintf("%s/%016" PRIx64, folder, file->identity);
}

struct cache_entry cache_open(const struct elf_file *file, uint64_t limit)
{
    struct cache_entry entry = {.path = limit && file->mapped ? entry_path(file) : NULL,
                                .limit = limit};
    AUTO_CLOSE int descriptor = entry.path ? file_open_regular(AT_FDCWD, entry.path) : -1;
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) < 0 || status.st_uid != geteuid())
        return entry;
    void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (bytes != MAP_FAILED)
        entry.bytes = (struct slice){bytes, (size_t)status.st_size};
    futimens(descriptor, NULL); /* it has been used */
    return entry;
}

void cache_close(struct cache_entry *entry)
{
    if (entry->bytes.data)
        munmap((void *)entry->bytes.data, entry->bytes.size);
    free(entry->path);
}

static int compare_newest_first(const void *a, const void *b)
{
    const struct timespec *first = &((const struct cached_file *)a)->status.st_mtim;
    const struct timespec *second = &((const struct cached_file *)b)->status.st_mtim;
    return COMPARE(second->tv_sec, first->tv_sec) ?: COMPARE(second->tv_nsec, first->tv_nsec);
}

/* What a writer that was killed has left behind ages and goes like any other file. */
static void trim_folder(const char *folder, uint64_t limit)
{
    AUTO(closedir_at) DIR *listing = opendir(folder);
    if (!listing)
        return;
    AUTO_ARENA struct arena arena = {0};
    VECTOR(struct cached_file) files = {0};
    for (const struct dirent *item; (item = readdir(listing));) {
        struct cached_file file = {.name = arena_string(&arena, item->d_name)};
        if (fstatat(dirfd(listing), file.name, &file.status, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISREG(file.status.st_mode))
            vector_append(&arena, &files, file);
    }
    vector_sort(&files, compare_newest_first);
    uint64_t total = 0;
    vector_for_each (file, &files)
        if ((total += (uint64_t)file->status.st_size) > limit)
            unlinkat(dirfd(listing), file->name, 0);
}

/* Writing past RLIMIT_FSIZE would raise a signal. */
static bool fits(const struct cache_entry *entry, const struct slice *pieces, size_t count)
{
    uint64_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += pieces[i].size;
    struct rlimit most;
    return size <= entry->limit && getrlimit(RLIMIT_FSIZE, &most) == 0 && size <= most.rlim_cur;
}

static bool write_pieces(int descriptor, const struct slice *pieces, size_t count)
{
    AUTO_BUFFER struct buffer pending = {0};
    for (size_t i = 0; i < count; i++) {
        buffer_add_slice(&pending, pieces[i]);
        if (pending.size < MIB && i + 1 < count)
            continue;
        if (!file_write_all(descriptor, buffer_slice(&pending)))
            return false;
        buffer_truncate(&pending, 0);
    }
    return true;
}

void cache_replace(const struct cache_entry *entry, const struct slice *pieces, size_t count)
{
    AUTO_FREE char *folder = xstrdup(entry->path);
    *strrchr(folder, '/') = '\0';
    if (!fits(entry, pieces, count) || !file_make_folders(folder, S_IRWXU))
        return;

    AUTO_FREE char *draft = xasprintf("%s.XXXXXX", entry->path);
    AUTO_CLOSE int descriptor = mkostemp(draft, O_CLOEXEC);
    if (descriptor >= 0 &&
        (!write_pieces(descriptor, pieces, count) || rename(draft, entry->path) < 0))
        unlink(draft);
    trim_folder(folder, entry->limit);
}
