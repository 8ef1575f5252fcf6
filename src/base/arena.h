/*
 * An arena hands out zeroed memory that is all freed at once. Whatever belongs to a report lives
 * in that report's arena, so nothing in it has an owner of its own. A zeroed struct is an empty
 * arena.
 */
#pragma once

#include "base/slice.h"

#include <stdarg.h>

struct arena {
    struct arena_block *newest;
    size_t total; /* bytes taken from the heap, for callers that keep a budget */
};

#define AUTO_ARENA AUTO(arena_free)

#define arena_new(arena, type) ((type *)arena_array(arena, 1, sizeof(type)))

__attribute__((returns_nonnull)) void *arena_array(struct arena *arena, size_t count, size_t size);

/* A copy with a NUL after it. */
__attribute__((returns_nonnull)) char *arena_slice(struct arena *arena, struct slice text);

/* A copy of a string, or NULL for NULL. */
char *arena_string(struct arena *arena, const char *text);

PRINTF_LIKE(2) char *arena_format(struct arena *arena, const char *format, ...);
__attribute__((format(printf, 2, 0))) char *arena_vformat(struct arena *arena, const char *format,
                                                          va_list arguments);

/* Moves the memory of `other` into `arena`, and leaves `other` empty. */
void arena_adopt(struct arena *arena, struct arena *other);

void arena_free(struct arena *arena);
