/*
 * Questions about C strings that may be NULL, as every unknown string in a report is. NULL reads
 * as empty text, and equals only NULL.
 */
#pragma once

#include "base/slice.h"

static inline bool string_equals(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static inline int string_compare(const char *a, const char *b)
{
    return strcmp(a ?: "", b ?: "");
}

static inline bool string_starts_with(const char *text, const char *prefix)
{
    return text && strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool string_ends_with(const char *text, const char *suffix)
{
    return slice_ends_with(slice_of(text), suffix);
}

static inline bool string_contains(const char *text, const char *needle)
{
    return text && strstr(text, needle);
}

#define string_is_any(text, ...) slice_is_any(slice_of(text), WORDS(__VA_ARGS__))
#define string_starts_with_any(text, ...) slice_starts_with_any(slice_of(text), WORDS(__VA_ARGS__))
#define string_contains_any(text, ...) slice_contains_any(slice_of(text), WORDS(__VA_ARGS__))

/* What follows the last slash, or backslash, since logs come from Windows too. */
static inline const char *path_basename(const char *path)
{
    if (!path)
        return NULL;
    const char *name = path + strlen(path);
    while (name > path && name[-1] != '/' && name[-1] != '\\')
        name--;
    return name;
}

/* The path from `directory` on if it lies there, and otherwise all of it. */
static inline const char *path_relative_to(const char *path, const char *directory)
{
    size_t size = slice_of(directory).size;
    return size > 1 && string_starts_with(path, directory) && path[size] == '/' ? path + size + 1
                                                                                : path;
}
