#include "base/vector.h"

#include "base/cstring.h"
#include "base/memory.h"

#include <assert.h>

static void vector_grow(struct arena *arena, any_vector *vector, size_t item_size)
{
    vector->capacity = vector->count ? 2 * vector->count : 2;
    if (!arena) {
        vector->items = xreallocarray(vector->items, vector->capacity, item_size);
        return;
    }
    char *items = arena_array(arena, vector->capacity, item_size);
    if (vector->count > 0)
        memcpy(items, vector->items, vector->count * item_size);
    vector->items = items;
}

void *vector_open_gap(struct arena *arena, void *vector, size_t index, size_t item_size)
{
    any_vector *any = vector;
    assert(index <= any->count);
    if (any->count >= any->capacity)
        vector_grow(arena, any, item_size);

    char *gap = any->items + index * item_size;
    memmove(gap + item_size, gap, (any->count++ - index) * item_size);
    return memset(gap, 0, item_size);
}

void vector_close_gap(void *vector, size_t index, size_t how_many, size_t item_size)
{
    any_vector *any = vector;
    assert(index + how_many <= any->count);
    if (how_many == 0)
        return;

    char *gap = any->items + index * item_size;
    any->count -= how_many;
    memmove(gap, gap + how_many * item_size, (any->count - index) * item_size);
}

bool string_list_contains(const string_list *list, const char *text)
{
    vector_for_each (item, list)
        if (string_equals(*item, text))
            return true;
    return false;
}

void vector_free(void *vector)
{
    any_vector *any = vector;
    free(any->items);
    *any = (any_vector){0};
}
