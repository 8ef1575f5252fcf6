/* The guarded blocks: placing them, choosing which to guard, and keeping freed ones protected. */
#pragma once

#include "guard/ledger.h"

#include <stddef.h>

struct caller {
    uint64_t pc, sp, fp;
};

/* Only in a function that the program calls itself. */
#define CALLER                                                                                     \
    ((struct caller){(uintptr_t)__builtin_return_address(0), (uintptr_t)__builtin_dwarf_cfa(),     \
                     *(uintptr_t *)__builtin_frame_address(0)})

#define EXPORTED __attribute__((visibility("default")))
/* The usual model of thread-local storage may call malloc. */
#define PER_THREAD __thread __attribute__((tls_model("initial-exec")))

/* Unless the user has `narrowed` the guard, it also samples the busiest callers, to save time. */
bool pool_open(uint64_t budget, bool narrowed);

/* A zeroed block, or NULL if this one is not to be guarded. */
void *pool_allocate(size_t size, size_t alignment, struct caller caller);

/* These take an address in the pool, and abort unless it is an undamaged, live block's. */
size_t pool_block_size(void *block);
void pool_free(void *block, struct caller caller);
