/*
 * The few additions to C that every file uses. The main one is scoped cleanup: a variable
 * declared with AUTO(release) is released when it leaves its scope, so that a function can return
 * early. TAKE() moves a value out of such a variable.
 */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h> /* MIN and MAX */
#include <unistd.h>

#define KIB UINT64_C(1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define UNUSED __attribute__((unused))

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define array_for_each(item, array)                                                                \
    for (typeof((array)[0]) *item = (array); item < (array) + COUNT_OF(array); item++)

/* A list of strings that ends with NULL, for the functions that take one. */
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

#define AUTO(release) __attribute__((cleanup(release)))
#define AUTO_FREE AUTO(free_at)
#define AUTO_CLOSE AUTO(close_at)

/* Defines release_at(), with which AUTO(release_at) releases a pointer that may be NULL. */
#define DEFINE_CLEANUP(type, release)                                                              \
    static inline UNUSED void release##_at(type *variable)                                         \
    {                                                                                              \
        if (*variable)                                                                             \
            release(*variable);                                                                    \
    }

#define EXCHANGE(variable, replacement)                                                            \
    ({                                                                                             \
        typeof(variable) previous_ = (variable);                                                   \
        (variable) = (replacement);                                                                \
        previous_;                                                                                 \
    })
#define TAKE(pointer) EXCHANGE(pointer, NULL)
#define TAKE_FD(fd) EXCHANGE(fd, -1)

/* -1, 0 or 1, for qsort() and bsearch(). */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline void free_at(void *variable)
{
    free(*(void **)variable);
}

/* Keeps errno, which the caller of a failed function still wants. */
static inline void close_at(const int *fd)
{
    int saved = errno;
    if (*fd >= 0)
        close(*fd);
    errno = saved;
}
