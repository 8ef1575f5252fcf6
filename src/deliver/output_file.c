#include "deliver/output_file.h"

#include "base/file.h"
#include "base/memory.h"

/* Forked workers would share a lock of flock(). A file system without locks still gets the bytes.
 */
static void set_lock(const struct output_file *file, short type)
{
    int saved_errno = errno;
    TEMP_FAILURE_RETRY(fcntl(file->writer, F_SETLKW, &(struct flock){.l_type = type}));
    errno = saved_errno;
}

static uint64_t size_of(const struct output_file *file)
{
    off_t end = lseek(file->reader, 0, SEEK_END);
    return end < 0 ? 0 : (uint64_t)end;
}

static bool ends_with(const struct output_file *file, uint64_t size, struct slice ending)
{
    if (ending.size == 0 || ending.size > size)
        return false;
    AUTO_FREE char *found = xmalloc(ending.size);
    return file_read_at(file->reader, found, ending.size, size - ending.size) &&
           memcmp(found, ending.data, ending.size) == 0;
}

static bool add_locked(const struct output_file *file, struct slice bytes)
{
    uint64_t size = size_of(file);
    if (ends_with(file, size, file->placeholder) &&
        ftruncate(file->writer, (off_t)(size - file->placeholder.size)) == 0)
        size -= file->placeholder.size;

    struct slice lead = SLICE("");
    if (size == 0)
        lead = file->opening;
    else if (!ends_with(file, size, SLICE("\n"))) /* a writer died in the middle of a line */
        lead = SLICE("\n");
    if (file->limit && size + lead.size + bytes.size > file->limit) {
        errno = EFBIG;
        return false;
    }
    return file_write_all(file->writer, lead) && file_write_all(file->writer, bytes);
}

void output_file_begin(const struct output_file *file)
{
    if (file->placeholder.size == 0)
        return;
    set_lock(file, F_WRLCK);
    if (size_of(file) == 0)
        add_locked(file, file->placeholder);
    set_lock(file, F_UNLCK);
}

bool output_file_add(const struct output_file *file, struct slice bytes)
{
    set_lock(file, F_WRLCK);
    bool added = add_locked(file, bytes);
    set_lock(file, F_UNLCK);
    return added;
}
