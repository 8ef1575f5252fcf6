/* Texts that wait in a temporary file, and come back last in, first out. */
#pragma once

#include "base/buffer.h"
#include "base/vector.h"

/* A zeroed struct is empty, and has no file yet. */
struct pile {
    bool has_file;
    int fd;
    index_list sizes;
    size_t total;
};

/* These fail with errno. */
bool pile_push(struct pile *pile, struct slice text);
bool pile_pop(struct pile *pile, struct buffer *out);

static inline bool pile_is_empty(const struct pile *pile)
{
    return pile->sizes.count == 0;
}

void pile_free(struct pile *pile);
