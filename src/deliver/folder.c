#include "deliver/folder.h"

#include "base/clock.h"
#include "base/cstring.h"
#include "base/file.h"
#include "base/map.h"
#include "base/memory.h"
#include "base/text.h"
#include "deliver/random.h"

#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>

#define NAME_PREFIX "inquest-"
#define NAME_SUFFIX ".json"
#define SENT_MARK ".sent-"
#define UNFINISHED_PREFIX "." NAME_PREFIX
#define UNFINISHED_SUFFIX ".part"
#define REPORT_SIZE_LIMIT GIB

/* In the order in which they are deleted. */
enum worth { WORTH_ABANDONED, WORTH_SENT, WORTH_UNSENT };

struct stored {
    const char *name;
    enum worth worth;
    uint64_t size;
    bool last_of_problem; /* all the others go before it */
};
typedef VECTOR(struct stored) stored_list;

static bool is_report(const char *name)
{
    return string_starts_with(name, NAME_PREFIX) && char_is_digit(name[strlen(NAME_PREFIX)]) &&
           string_contains(name, "Z-") && string_ends_with(name, NAME_SUFFIX);
}

/* A writer that was killed leaves its unfinished file behind. */
static bool is_abandoned(const char *name, const struct stat *status)
{
    return string_starts_with(name, UNFINISHED_PREFIX) &&
           string_ends_with(name, UNFINISHED_SUFFIX) &&
           clock_epoch_ms() - status->st_mtime * SECOND_MS > MINUTE_MS;
}

static int compare_stored(const void *left, const void *right)
{
    const struct stored *a = left, *b = right;
    return COMPARE(a->last_of_problem, b->last_of_problem) ?: COMPARE(a->worth, b->worth) ?: strcmp(a->name, b->name);
}

static struct slice problem_of(const char *name)
{
    struct slice rest = slice_before(slice_after(slice_of(name), "Z-"), ".");
    return slice_head(rest, slice_find_last(rest, "-"));
}

static void sort_for_deletion(stored_list *stored)
{
    AUTO_MAP struct map problems = {0};
    vector_sort(stored, compare_stored);
    for (size_t i = stored->count; i-- > 0 && stored->items[i].worth != WORTH_ABANDONED;)
        map_insert_text(&problems, problem_of(stored->items[i].name),
                        &stored->items[i].last_of_problem);
    vector_sort(stored, compare_stored);
}

static stored_list list_stored(struct arena *arena, int folder)
{
    stored_list stored = {0};
    string_list names = {0};
    file_list_folder(arena, folder, ".", &names);
    vector_for_each (name, &names) {
        struct stat status;
        if (!string_starts_with_any(*name, NAME_PREFIX, UNFINISHED_PREFIX) ||
            fstatat(folder, *name, &status, AT_SYMLINK_NOFOLLOW) < 0)
            continue;
        enum worth worth = string_contains(*name, SENT_MARK) ? WORTH_SENT : WORTH_UNSENT;
        uint64_t size = (uint64_t)MAX(status.st_size, status.st_blocks * S_BLKSIZE);
        if (is_report(*name))
            *vector_push(arena, &stored) = (struct stored){*name, worth, size};
        else if (is_abandoned(*name, &status))
            *vector_push(arena, &stored) = (struct stored){*name, WORTH_ABANDONED, size};
    }
    sort_for_deletion(&stored);
    return stored;
}

/* Needs no lock: workers that do this at once choose the same files. */
static void folder_trim(int folder, uint64_t limit)
{
    AUTO_ARENA struct arena scratch = {0};
    stored_list stored = list_stored(&scratch, folder);
    uint64_t total = 0;
    vector_for_each (file, &stored)
        total += file->size;
    for (size_t i = 0; i + 1 < stored.count; i++) {
        const struct stored *file = &stored.items[i];
        if (total <= limit && file->worth != WORTH_ABANDONED)
            break;
        unlinkat(folder, file->name, 0);
        total -= file->size;
    }
}

/* Sorts by time. Containers that share a folder share pids too, so the rest is random. */
static void choose_name(struct saved_file *file, const char *problem)
{
    int64_t now = clock_epoch_ms();
    char date[sizeof "20240501T120000"];
    strftime(date, sizeof date, "%Y%m%dT%H%M%S",
             gmtime_r(&(time_t){now / SECOND_MS}, &(struct tm){0}));
    snprintf(file->name, sizeof file->name, NAME_PREFIX "%s.%03dZ-%s-%08" PRIx32 NAME_SUFFIX, date,
             (int)(now % SECOND_MS), problem, random_number());
}

static bool write_whole(struct saved_file *file, struct slice bytes)
{
    AUTO_BUFFER struct buffer unfinished = {0};
    buffer_format(&unfinished, ".%s" UNFINISHED_SUFFIX, file->name);
    file->fd = openat(file->folder, unfinished.data, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file->fd < 0)
        return false;
    flock(file->fd, LOCK_EX | LOCK_NB); /* a file system without locks can still keep the report */
    if (file_write_all(file->fd, bytes) && fdatasync(file->fd) == 0 &&
        renameat(file->folder, unfinished.data, file->folder, file->name) == 0)
        return true;
    int cause = errno;
    unlinkat(file->folder, unfinished.data, 0);
    errno = cause;
    return false;
}

bool folder_save(const char *path, uint64_t limit, const char *problem, struct slice bytes,
                 struct saved_file *file, struct error *error)
{
    if (bytes.size > limit)
        return error_set(error, "cannot save the report in %s: it is larger than the limit of %s",
                         path, text_size(limit).text);
    choose_name(file, problem);
    if (file_make_folders(path, 0700))
        file->folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (file->folder < 0 || !write_whole(file, bytes)) {
        saved_file_close(file);
        return error_set_errno(error, "cannot save the report in %s", path);
    }
    folder_trim(file->folder, limit);
    return true;
}

void folder_remove(const char *path, const char *name)
{
    AUTO_FREE char *file = xasprintf("%s/%s", path, name);
    unlink(file);
}

bool folder_takes_files(const char *path)
{
    AUTO_BUFFER struct buffer probe = {0};
    buffer_format(&probe, "%s/" UNFINISHED_PREFIX "XXXXXX" UNFINISHED_SUFFIX, path);
    AUTO_CLOSE int fd = mkostemps(probe.data, strlen(UNFINISHED_SUFFIX), O_CLOEXEC);
    return fd >= 0 && unlink(probe.data) == 0;
}

bool folder_check(const char *path, struct error *error)
{
    AUTO_FREE char *copy = xasprintf("%s", path);
    char *nearest = copy;
    while (access(nearest, F_OK) < 0 && errno == ENOENT && !string_is_any(nearest, ".", "/"))
        nearest = dirname(nearest);
    return folder_takes_files(nearest) || error_set_errno(error, "cannot save reports in %s", path);
}

void saved_file_close(struct saved_file *file)
{
    close_at(&file->fd);
    close_at(&file->folder);
    *file = SAVED_FILE_NONE;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

bool folder_list(struct arena *arena, int folder, string_list *names)
{
    string_list all = {0};
    if (!file_list_folder(arena, folder, ".", &all))
        return false;
    vector_for_each (name, &all)
        if (is_report(*name))
            vector_append(arena, names, *name);
    vector_sort(names, compare_names);
    return true;
}

bool saved_file_claim(struct saved_file *file, int folder, const char *name, struct buffer *bytes)
{
    snprintf(file->name, sizeof file->name, "%s", name);
    file->folder = fcntl(folder, F_DUPFD_CLOEXEC, 0);
    file->fd = file_open_regular(folder, name);
    if (file->fd < 0 || (flock(file->fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK))
        return false;
    /* Whoever held the lock until just now may have sent the file, and so renamed it. */
    return faccessat(folder, name, F_OK, 0) == 0 &&
           file_read_rest(file->fd, REPORT_SIZE_LIMIT, bytes);
}

bool saved_name_is_sent(const char *name, const char *receiver)
{
    for (struct slice marks = slice_of(name); slice_skip_past(&marks, SENT_MARK);)
        if (slice_is(slice_before(marks, "."), receiver))
            return true;
    return false;
}

bool saved_file_mark_sent(struct saved_file *file, const char *receiver, struct error *error)
{
    char marked[sizeof file->name];
    int stem = (int)(strlen(file->name) - strlen(NAME_SUFFIX));
    snprintf(marked, sizeof marked, "%.*s" SENT_MARK "%s" NAME_SUFFIX, stem, file->name, receiver);
    /* A file that was trimmed away meanwhile cannot be sent twice either. */
    if (renameat(file->folder, file->name, file->folder, marked) < 0 && errno != ENOENT)
        return error_set_errno(error, "cannot mark %s as sent", file->name);
    memcpy(file->name, marked, sizeof marked);
    return true;
}
