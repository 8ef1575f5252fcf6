/*
 * Heap allocation that does not return on failure. No caller could do better than to stop, and
 * under `run` only the worker stops: the supervisor then writes a short report.
 */
#pragma once

#include "base/macros.h"

__attribute__((returns_nonnull, malloc)) void *xmalloc(size_t size);
__attribute__((returns_nonnull, malloc)) void *xcalloc(size_t count, size_t size);
__attribute__((returns_nonnull)) void *xreallocarray(void *block, size_t count, size_t size);
__attribute__((returns_nonnull)) char *xstrdup(const char *text);
__attribute__((returns_nonnull)) PRINTF_LIKE(1) char *xasprintf(const char *format, ...);

/* A zeroed object on the heap. */
#define heap_new(type) ((type *)xcalloc(1, sizeof(type)))

/* A zeroed object that forked children share with this process. It is never freed. */
#define shared_new(type) ((type *)shared_memory(sizeof(type)))
__attribute__((returns_nonnull)) void *shared_memory(size_t size);

/* Says that memory has run out, and ends the process with status 2. */
_Noreturn void memory_exhausted(void);
