/*
 * A growable array of any type. Its items live in an arena, or on the heap where the arena given
 * is NULL; a vector keeps to one or the other. A zeroed struct is an empty vector. Growing moves
 * the items, so a pointer to one is good only until the next push or insert.
 *
 *     VECTOR(struct frame) frames = {0};
 *     vector_push(arena, &frames)->line = 7;
 *     vector_for_each (frame, &frames) ...
 *
 * The macros may evaluate their vector argument more than once.
 */
#pragma once

#include "base/arena.h"

#define VECTOR(type)                                                                               \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

/* The shape of every vector, for code that handles them without knowing their type. */
typedef VECTOR(char) __attribute__((may_alias)) any_vector;

typedef VECTOR(const char *) string_list;
typedef VECTOR(uint64_t) address_list;
typedef VECTOR(size_t) index_list;

/* Frees a heap vector at the end of its scope. */
#define AUTO_VECTOR AUTO(vector_free)

/* Adds a zeroed item and returns a pointer to it. */
#define vector_insert(arena, vector, index)                                                        \
    ((typeof(*(vector)->items) *)vector_open_gap(arena, vector, index, sizeof(*(vector)->items)))
#define vector_push(arena, vector)                                                                 \
    ((typeof(*(vector)->items) *)vector_extend(arena, vector, sizeof(*(vector)->items)))

#define vector_append(arena, vector, value)                                                        \
    ({                                                                                             \
        typeof(*(vector)->items) appended_ = (value);                                              \
        *vector_push(arena, vector) = appended_;                                                   \
    })

#define vector_remove(vector, index, how_many)                                                     \
    vector_close_gap(vector, index, how_many, sizeof(*(vector)->items))

#define vector_last(vector) ((vector)->count ? &(vector)->items[(vector)->count - 1] : NULL)

#define vector_sort(vector, compare)                                                               \
    ((vector)->count ? qsort((vector)->items, (vector)->count, sizeof(*(vector)->items), compare)  \
                     : (void)0)

#define vector_for_each(item, vector)                                                              \
    for (typeof(*(vector)->items) *item = (vector)->items;                                         \
         (vector)->count && item < (vector)->items + (vector)->count; item++)

__attribute__((returns_nonnull)) void *vector_open_gap(struct arena *arena, void *vector,
                                                       size_t index, size_t item_size);
void vector_close_gap(void *vector, size_t index, size_t how_many, size_t item_size);

bool string_list_contains(const string_list *list, const char *text);

/* The usual case is inline, since reading DWARF pushes millions of items. */
static inline void *vector_extend(struct arena *arena, void *vector, size_t item_size)
{
    any_vector *any = vector;
    if (any->count >= any->capacity)
        return vector_open_gap(arena, vector, any->count, item_size);
    return memset(any->items + any->count++ * item_size, 0, item_size);
}

/* Frees a heap vector and leaves it empty. */
void vector_free(void *vector);
