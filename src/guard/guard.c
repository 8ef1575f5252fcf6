/*
 * The library that `inquest run --guard-heap` preloads. It stands in for malloc and its kin: the
 * blocks that the settings select go to the pool, and all others to libc as before.
 */
#include "guard/modules.h"
#include "guard/pool.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum { USUAL_ALIGNMENT = 16, LONGEST_NAME = 255 };

static struct {
    typeof(malloc) *malloc;
    typeof(calloc) *calloc;
    typeof(realloc) *realloc;
    typeof(memalign) *memalign, *aligned_alloc;
    typeof(free) *free;
    typeof(malloc_usable_size) *usable_size;
} next;

static struct {
    bool on;
    size_t smallest, largest;
    char module[LONGEST_NAME + 1];
} settings;

static bool malloc_was_called;

/* An old dlsym calls calloc, and copes with its failure. */
static bool find_next(void)
{
    static bool searching;
    if (next.free || searching)
        return next.free;
    searching = true;
    next.malloc = dlsym(RTLD_NEXT, "malloc");
    next.calloc = dlsym(RTLD_NEXT, "calloc");
    next.realloc = dlsym(RTLD_NEXT, "realloc");
    next.memalign = dlsym(RTLD_NEXT, "memalign");
    next.aligned_alloc = dlsym(RTLD_NEXT, "aligned_alloc");
    next.usable_size = dlsym(RTLD_NEXT, "malloc_usable_size");
    next.free = dlsym(RTLD_NEXT, "free");
    return next.free;
}

/* A malloc in the program itself comes before this library's. */
static bool receives_malloc(void)
{
    typeof(malloc) *first_malloc = dlsym(RTLD_DEFAULT, "malloc");
    typeof(free) *first_free = dlsym(RTLD_DEFAULT, "free");
    malloc_was_called = false;
    first_free(first_malloc(1));
    return malloc_was_called;
}

/* Another allocator has functions of its own that would be handed the pool's blocks. */
static bool uses_glibc_malloc(void)
{
    return find_next() && next.malloc == dlsym(RTLD_NEXT, "__libc_malloc") &&
           !dlsym(RTLD_DEFAULT, "mallctl") && !dlsym(RTLD_DEFAULT, "tc_malloc") &&
           !dlsym(RTLD_DEFAULT, "mi_malloc") && !dlsym(RTLD_DEFAULT, "__sanitizer_get_heap_size") &&
           receives_malloc();
}

/* Returns why the heap cannot be guarded, or NULL. */
static const char *open_guard(size_t budget)
{
    bool narrowed = *settings.module || settings.smallest > 0 || settings.largest < INT64_MAX;
    if (!dlsym(RTLD_DEFAULT, "gnu_get_libc_version"))
        return "its C library is not glibc";
    if (!uses_glibc_malloc())
        return "it has an allocator of its own";
    return pool_open(budget, narrowed) ? NULL
                                       : "its address space has no room for the guard's records";
}

/* In place of strtoul, which new headers turn into a function that only a new glibc has. */
static size_t take_number(const char **text)
{
    size_t number = 0;
    for (; **text >= '0' && **text <= '9'; ++*text)
        number = number * 10 + (size_t)(**text - '0');
    *text += **text == ' ';
    return number;
}

__attribute__((constructor)) static void start(void)
{
    const char *text = getenv(GUARD_SETTINGS_VARIABLE);
    if (!text)
        return;
    settings.smallest = take_number(&text);
    settings.largest = take_number(&text);
    size_t budget = take_number(&text);
    strncpy(settings.module, text, LONGEST_NAME);

    const char *obstacle = open_guard(budget);
    if (obstacle)
        dprintf(STDERR_FILENO, "inquest: the heap of %s is not guarded: %s\n",
                program_invocation_short_name, obstacle);
    else
        modules_start(settings.module);
    dlerror();
    settings.on = !obstacle;
}

static void *allocate_guarded(size_t size, size_t alignment, struct caller caller)
{
    bool wanted =
        modules_take_call() && settings.on && size >= settings.smallest && size <= settings.largest;
    return wanted ? pool_allocate(size, alignment, caller) : NULL;
}

static bool is_guarded(void *block)
{
    return settings.on && guard_pool_holds((uintptr_t)block);
}

static void *allocate(size_t size, struct caller caller)
{
    void *block = allocate_guarded(size, USUAL_ALIGNMENT, caller);
    return block || !find_next() ? block : next.malloc(size);
}

static void *allocate_guarded_at(size_t alignment, size_t size, struct caller caller)
{
    if (__builtin_popcountl(alignment) != 1)
        return NULL;
    return allocate_guarded(size, MAX(alignment, USUAL_ALIGNMENT), caller);
}

static void *allocate_aligned(size_t alignment, size_t size, struct caller caller)
{
    void *block = allocate_guarded_at(alignment, size, caller);
    return block || !find_next() ? block : next.memalign(alignment, size);
}

static void release(void *block, struct caller caller)
{
    if (is_guarded(block))
        pool_free(block, caller);
    else if (block && find_next())
        next.free(block);
}

static size_t usable_size(void *block)
{
    if (is_guarded(block))
        return pool_block_size(block);
    return find_next() ? next.usable_size(block) : 0;
}

/* A guarded block always moves, so that a pointer kept to the old one faults. */
static void *resize(void *block, size_t size, struct caller caller)
{
    if (!block)
        return allocate(size, caller);
    if (size == 0) {
        release(block, caller);
        return NULL;
    }

    void *moved = is_guarded(block) ? allocate(size, caller)
                                    : allocate_guarded(size, USUAL_ALIGNMENT, caller);
    if (!moved)
        return is_guarded(block) ? NULL : next.realloc(block, size);
    size_t old_size = usable_size(block);
    memcpy(moved, block, MIN(old_size, size));
    release(block, caller);
    return moved;
}

/* The product, or a size that no allocator grants. */
static size_t total_size(size_t count, size_t size)
{
    size_t total;
    return __builtin_mul_overflow(count, size, &total) ? SIZE_MAX : total;
}

/* AddressSanitizer would refuse to start behind another preloaded library. */
EXPORTED const char *__asan_default_options(void);
EXPORTED const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}

EXPORTED void *malloc(size_t size)
{
    if (!settings.on)
        malloc_was_called = true;
    return allocate(size, CALLER);
}

EXPORTED void *calloc(size_t nmemb, size_t size)
{
    void *block = allocate_guarded(total_size(nmemb, size), USUAL_ALIGNMENT, CALLER);
    return block || !find_next() ? block : next.calloc(nmemb, size);
}

EXPORTED void *realloc(void *ptr, size_t size)
{
    return resize(ptr, size, CALLER);
}

EXPORTED void *reallocarray(void *ptr, size_t nmemb, size_t size)
{
    return resize(ptr, total_size(nmemb, size), CALLER);
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
    return allocate_aligned(alignment, size, CALLER);
}

/* musl's memalign calls this, so it cannot be passed on to that. */
EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
    void *block = allocate_guarded_at(alignment, size, CALLER);
    return block || !find_next() ? block : next.aligned_alloc(alignment, size);
}

EXPORTED void *valloc(size_t size)
{
    return allocate_aligned((size_t)getpagesize(), size, CALLER);
}

EXPORTED int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    if (alignment < sizeof(void *) || __builtin_popcountl(alignment) != 1)
        return EINVAL;
    void *block = allocate_aligned(alignment, size, CALLER);
    if (block)
        *memptr = block;
    return block ? 0 : ENOMEM;
}

EXPORTED void free(void *ptr)
{
    release(ptr, CALLER);
}

EXPORTED size_t malloc_usable_size(void *ptr)
{
    return usable_size(ptr);
}
