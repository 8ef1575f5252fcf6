#include "logs/exports/pile.h"

#include "base/file.h"
#include "logs/streams/spool.h"

bool pile_push(struct pile *pile, struct slice text)
{
    if (!pile->has_file) {
        pile->fd = spool_open();
        pile->has_file = pile->fd >= 0;
    }
    if (!pile->has_file || !file_write_all(pile->fd, text))
        return false;
    vector_append(NULL, &pile->sizes, text.size);
    pile->total += text.size;
    return true;
}

bool pile_pop(struct pile *pile, struct buffer *out)
{
    size_t size = pile->sizes.items[--pile->sizes.count];
    pile->total -= size;
    if (pread(pile->fd, buffer_reserve(out, size), size, (off_t)pile->total) != (ssize_t)size)
        return false;
    buffer_commit(out, size);
    return true;
}

void pile_free(struct pile *pile)
{
    if (pile->has_file)
        close(pile->fd);
    vector_free(&pile->sizes);
}
