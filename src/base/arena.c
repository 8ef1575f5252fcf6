#include "base/arena.h"

#include "base/buffer.h"
#include "base/memory.h"

#include <stdalign.h>

/*
 * Blocks grow with the arena, so a small report stays small. Under AddressSanitizer each
 * allocation gets a block of its own, which lets it see an overrun.
 */
#if defined(__SANITIZE_ADDRESS__) || defined(FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
enum { SMALLEST_BLOCK = 0, LARGEST_BLOCK = 0 };
#else
enum { SMALLEST_BLOCK = 4 * KIB, LARGEST_BLOCK = 256 * KIB };
#endif

struct arena_block {
    struct arena_block *older;
    size_t used, size;
    alignas(max_align_t) char bytes[];
};

static struct arena_block *arena_add_block(struct arena *arena, size_t needed)
{
    size_t size = arena->total + SMALLEST_BLOCK;
    size = MIN(size, LARGEST_BLOCK);
    size = MAX(size, needed);

    struct arena_block *block = xmalloc(sizeof *block + size);
    *block = (struct arena_block){.older = arena->newest, .size = size};
    arena->newest = block;
    arena->total += size;
    return block;
}

static void *arena_take(struct arena *arena, size_t size, size_t alignment)
{
    struct arena_block *block = arena->newest;
    size_t start = block ? (block->used + alignment - 1) & -alignment : 0;
    if (!block || start + size > block->size) {
        block = arena_add_block(arena, size);
        start = 0;
    }
    block->used = start + size;
    return block->bytes + start;
}

void *arena_array(struct arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX)
        memory_exhausted();
    return memset(arena_take(arena, bytes, alignof(max_align_t)), 0, bytes);
}

char *arena_slice(struct arena *arena, struct slice text)
{
    char *copy = arena_take(arena, text.size + 1, 1);
    if (text.size > 0)
        memcpy(copy, text.data, text.size);
    copy[text.size] = '\0';
    return copy;
}

char *arena_string(struct arena *arena, const char *text)
{
    return text ? arena_slice(arena, slice_of(text)) : NULL;
}

char *arena_vformat(struct arena *arena, const char *format, va_list arguments)
{
    AUTO_BUFFER struct buffer text = {0};
    buffer_vformat(&text, format, arguments);
    return arena_slice(arena, buffer_slice(&text));
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vformat(arena, format, arguments);
    va_end(arguments);
    return text;
}

void arena_adopt(struct arena *arena, struct arena *other)
{
    struct arena_block **end = &arena->newest;
    while (*end)
        end = &(*end)->older;
    *end = other->newest;
    arena->total += other->total;
    *other = (struct arena){0};
}

void arena_free(struct arena *arena)
{
    while (arena->newest)
        free(EXCHANGE(arena->newest, arena->newest->older));
    arena->total = 0;
}
